import { availableParallelism } from 'node:os';
import type { Results } from '../results.ts';
import { type Assignment, gradeSubmission } from './assignment.ts';
import type { Student } from './roster.ts';

export interface GradedStudent extends Results, Omit<Student, 'name' | 'files'> {
  /** The student's name, as the export or the folder has it. */
  readonly submission: string;
}

export async function gradeClass(
  assignment: Assignment,
  students: readonly Student[],
  onProgress: (done: number) => void,
): Promise<GradedStudent[]> {
  const graded: GradedStudent[] = [];
  const waiting = students.entries();
  let done = 0;
  async function work(): Promise<void> {
    for (const [index, { name, files, ...student }] of waiting) {
      graded[index] = { submission: name, ...student, ...(await gradeSubmission(assignment, files)) };
      onProgress(++done);
    }
  }
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), assignment.mostAtOnce) }, work));
  return graded;
}

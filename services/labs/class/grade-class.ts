import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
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
  let done = 0;
  const limit = pLimit(Math.min(availableParallelism(), assignment.mostAtOnce));
  return limit.map(students, async ({ name, files, ...student }) => {
    const results = await gradeSubmission(assignment, files);
    onProgress(++done);
    return { submission: name, ...student, ...results };
  });
}

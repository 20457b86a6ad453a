import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { type Assignment, type GradedSubmission, gradeSubmission } from './assignment.ts';
import type { Student } from './roster.ts';

export interface GradedStudent extends GradedSubmission, Omit<Student, 'name' | 'files'> {
  /** The student's name, as the export or the folder has it. */
  readonly submission: string;
  /** The other students who handed in the same code, or "the starter". */
  readonly identicalTo: readonly string[];
}

export async function gradeClass(
  assignment: Assignment,
  students: readonly Student[],
  onProgress: (done: number) => void,
): Promise<GradedStudent[]> {
  let done = 0;
  const limit = pLimit(Math.min(availableParallelism(), assignment.mostAtOnce));
  const graded = await limit.map(students, async ({ name, files, ...student }) => {
    const results = await gradeSubmission(assignment, files);
    onProgress(++done);
    const ungraded = new Set(results.tests.flatMap(({ status, output }) => (status === 'not-graded' ? output : [])));
    const review = [...ungraded, student.review ?? []].flat().join(' ');
    return { submission: name, ...student, ...results, ...(review && { review }) };
  });
  return graded.map((each) => {
    const { fingerprint = '' } = each;
    const others = graded.filter((other) => other !== each && other.fingerprint === fingerprint);
    const isStarter = assignment.starters.includes(fingerprint);
    return { ...each, identicalTo: isStarter ? ['the starter'] : others.map(({ submission }) => submission) };
  });
}

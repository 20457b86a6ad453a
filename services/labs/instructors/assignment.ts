import { grade } from '../grading/grade.ts';
import { type Results, resultsOf, testResult } from '../grading/results.ts';
import type { Lab } from '../labs.ts';
import { rubrics } from '../rubrics/rubrics.ts';
import { oneLine } from '../sandbox/student-error.ts';
import { findSolution } from './find-solution.ts';
import { type HandedFile, withZipsOpened } from './handed-in.ts';

/** A lab as it is set for a class. The instructor names the lab, whatever a submission says. */
export interface Assignment {
  readonly id: string;
  readonly title: string;
  readonly checks: readonly { readonly name: string; readonly points: number }[];
  /** How many submissions may be graded side by side, given the cores. */
  readonly mostAtOnce: number;
  grade(files: readonly HandedFile[]): Promise<Results>;
}

export function assignmentOf({ id, title }: Lab, seeds: readonly number[]): Assignment {
  return {
    id,
    title,
    checks: rubrics[id].criteria,
    mostAtOnce: 4,
    grade: async (files) => (await grade({ labId: id, source: await findSolution(id, files), seeds })).results,
  };
}

/** For a class, or Gradescope: what cannot be graded scores nothing, and stops nobody else. */
export async function gradeSubmission(assignment: Assignment, files: readonly HandedFile[]): Promise<Results> {
  try {
    return await assignment.grade(await withZipsOpened(files));
  } catch (error) {
    const problem = oneLine((error as Error).message);
    const tests = assignment.checks.map((check) => testResult(check, false, problem));
    return resultsOf({ problem, tests, traces: {} }, 0);
  }
}

import { UsageError } from '../../../shared/model/errors.ts';
import { MachineTrouble, notGraded, type Results, resultsOf, testResult } from '../results.ts';
import { rubrics } from '../simulated/course/rubrics.ts';
import { oneLine } from '../simulated/engine/student-error.ts';
import { grade } from '../simulated/grader/grade.ts';
import { findAnyLab, isProgramLab } from '../sql/find-lab.ts';
import { gradeProgram } from '../sql/grade-program.ts';
import { type Isolation, mustBeAbleToIsolate } from '../sql/isolation.ts';
import { findProgram } from '../sql/program-files.ts';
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

/** Refuses if the submissions are ordinary programs, and this machine cannot isolate them as asked. */
export async function assignmentOf(
  typedId: string,
  seeds: readonly number[],
  isolation: Isolation,
): Promise<Assignment> {
  const lab = await findAnyLab(typedId);
  if (isProgramLab(lab)) {
    await mustBeAbleToIsolate(isolation);
    // These submissions are graded one at a time, because the checks of one program already keep every core busy.
    return {
      ...lab,
      mostAtOnce: 1,
      grade: async (files) => (await gradeProgram(lab, await findProgram(lab, files), { seeds, isolation })).results,
    };
  }
  const { id, title } = lab;
  return {
    id,
    title,
    checks: rubrics[id].criteria,
    mostAtOnce: 4,
    grade: async (files) => (await grade({ labId: id, source: await findSolution(id, files), seeds })).results,
  };
}

/** For a class, or Gradescope: a bad submission scores 0, any other failure gives no score, and neither stops the rest. */
export async function gradeSubmission(assignment: Assignment, files: readonly HandedFile[]): Promise<Results> {
  try {
    return await assignment.grade(await withZipsOpened(files));
  } catch (error) {
    const problem = oneLine((error as Error).message);
    const isStudentsFault = error instanceof UsageError && !(error instanceof MachineTrouble);
    const tests = assignment.checks.map((check) =>
      isStudentsFault ? testResult(check, false, problem) : notGraded(check, problem),
    );
    return resultsOf({ problem, tests, traces: {} }, 0);
  }
}

import { UsageError } from '../../../shared/model/errors.ts';
import { labLimits } from '../lab-limits.ts';
import { notGraded, type Results, resultsOf, testResult } from '../results.ts';
import { rubrics } from '../simulated/course/rubrics.ts';
import { oneLine } from '../simulated/engine/student-error.ts';
import { grade } from '../simulated/grader/grade.ts';
import { starterOf } from '../simulated/lab-material.ts';
import { findAnyLab, isProgramLab } from '../sql/find-lab.ts';
import { type Isolation, mustBeAbleToIsolate } from '../sql/isolation.ts';
import { findProgram, starterFiles } from '../sql/program-files.ts';
import { languagesOf } from '../sql/program-lab.ts';
import { findSolution, fingerprintOf, nameOf } from './find-solution.ts';
import { type HandedFile, textOf, withZipsOpened } from './handed-in.ts';

/** A lab as it is set for a class. The instructor names the lab, whatever a submission says. */
export interface Assignment {
  readonly id: string;
  readonly title: string;
  readonly checks: readonly { readonly name: string; readonly points: number }[];
  /** How many submissions may be graded side by side, given the cores. */
  readonly mostAtOnce: number;
  /** The fingerprints of the untouched starters. */
  readonly starters: readonly string[];
  /** Throws a `UsageError` unless the files hold exactly one solution that can be read. */
  find(files: readonly HandedFile[]): Promise<FoundSolution>;
}

interface FoundSolution {
  readonly handedAs: readonly string[];
  readonly fingerprint: string;
  grade(): Promise<Results>;
}

export interface GradedSubmission extends Results, Partial<Omit<FoundSolution, 'grade'>> {}

/** Refuses if the submissions are ordinary programs, and this machine cannot isolate them as asked. */
export async function assignmentOf(
  typedId: string,
  seeds: readonly number[],
  isolation: Isolation,
): Promise<Assignment> {
  const lab = await findAnyLab(typedId);
  if (isProgramLab(lab)) {
    await mustBeAbleToIsolate(isolation);
    // The autograders of labs 1 to 8 lack the libraries that this needs.
    const { gradeProgram } = await import('../sql/grade-program.ts');
    const find: Assignment['find'] = async (files) => {
      const program = await findProgram(lab, files);
      const code = [...program.files].flatMap(([path, bytes]) => (/\.(md|json|txt|html)$/i.test(path) ? [] : [bytes]));
      const grade = async (): Promise<Results> => (await gradeProgram(lab, program, { seeds, isolation })).results;
      return { handedAs: program.handedAs, fingerprint: fingerprintOf(code), grade };
    };
    const starters = await Promise.all(languagesOf(lab).map(async (one) => find(await starterFiles(lab, one))));
    // These submissions are graded one at a time, because the checks of one program already keep every core busy.
    return { ...lab, mostAtOnce: 1, starters: starters.map(({ fingerprint }) => fingerprint), find };
  }
  const { id, title } = lab;
  return {
    id,
    title,
    checks: rubrics[id].criteria,
    mostAtOnce: 4,
    starters: [true, false].map((hints) => fingerprintOf([Buffer.from(starterOf(id, { hints }))])),
    async find(files) {
      const file = await findSolution(id, files);
      const source = await textOf(file, labLimits.sourceBytes);
      const graded = async (): Promise<Results> => (await grade({ labId: id, source, seeds })).results;
      return { handedAs: [nameOf(file)], fingerprint: fingerprintOf([Buffer.from(source)]), grade: graded };
    },
  };
}

/**
 * Never throws, so that one submission cannot stop a class. A fault of the machine gives no score. So does a submission
 * with no single readable solution, unless its author is told at once and can hand in again: then it scores 0.
 */
export async function gradeSubmission(
  assignment: Assignment,
  files: readonly HandedFile[],
  { canHandInAgain = false } = {},
): Promise<GradedSubmission> {
  let found: FoundSolution | undefined;
  try {
    found = await assignment.find(await withZipsOpened(files));
    return { ...(await found.grade()), handedAs: found.handedAs, fingerprint: found.fingerprint };
  } catch (error) {
    const problem = oneLine((error as Error).message);
    const scoresZero = canHandInAgain && !found && error instanceof UsageError;
    const tests = assignment.checks.map((check) =>
      scoresZero ? testResult(check, false, problem) : notGraded(check, problem),
    );
    return { ...resultsOf({ problem, tests, traces: {} }, 0), handedAs: found?.handedAs ?? [] };
  }
}

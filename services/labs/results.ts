import { UsageError } from '../../shared/model/errors.ts';
import type { Trace } from '../../shared/report/trace.ts';
import type { LabId } from './labs.ts';
import { rubrics } from './simulated/course/rubrics.ts';

/** The machine is at fault, and not the submission, so there is no score. */
export class MachineTrouble extends UsageError {}

export interface Submission {
  readonly labId: LabId;
  readonly source: string;
  /** An instructor's own seeds, run beside the built-in ones. */
  readonly seeds: readonly number[];
}

export interface TestResult {
  readonly name: string;
  readonly score: number;
  readonly max_score: number;
  readonly status: 'passed' | 'failed' | 'not-graded';
  readonly output: string;
  readonly visibility: 'visible';
  /** Set if the check was not run, because earlier checks failed. */
  readonly gated?: true;
  /** The line of the student's file at which the failure shows, if one is known. The first line is 1. */
  readonly line?: number;
  /** What the student's code logged: in the failing run that is shown, or as a first check that passed began. */
  readonly logged?: readonly string[];
}

export interface LabVerdict {
  /** Why nothing could be run, such as a syntax error. */
  readonly problem?: string;
  readonly tests: readonly TestResult[];
  /** Of the failures, by the index of their test. */
  readonly traces: Readonly<Record<number, Trace>>;
}

/** Gradescope's `results.json`. */
export interface Results {
  readonly score: number;
  /** In seconds. */
  readonly execution_time: number;
  readonly output: string;
  readonly tests: readonly TestResult[];
}

export function testResult(
  { name, points }: { name: string; points: number },
  passed: boolean,
  output: string,
): TestResult {
  const status = passed ? 'passed' : 'failed';
  return { name, score: passed ? points : 0, max_score: points, status, output, visibility: 'visible' };
}

/** For a check that was not run, through no fault of the student's. */
export function notGraded(check: { name: string; points: number }, why: string): TestResult {
  return { ...testResult(check, false, why), status: 'not-graded' };
}

export function resultsOf({ problem = '', tests }: LabVerdict, elapsedMs: number): Results {
  const score = tests.reduce((sum, test) => sum + test.score, 0);
  return { score, execution_time: Math.round(elapsedMs) / 1000, output: problem, tests };
}

/** The sentence that heads the first failed check. Empty for full marks. */
export function firstFailure({ tests }: Results): string {
  return tests.find((test) => test.status === 'failed')?.output.split('\n')[0] ?? '';
}

export function fullMarks({ tests }: Results): number {
  return tests.reduce((sum, test) => sum + test.max_score, 0);
}

export function notTried(check: { name: string; points: number }, until = 'the first check passes'): TestResult {
  return { ...testResult(check, false, `Not tried. This check runs only when ${until}.`), gated: true };
}

export function nothingRan(labId: LabId, problem: string, line?: number): LabVerdict {
  return {
    problem,
    tests: rubrics[labId].criteria.map((criterion) => ({
      ...testResult(criterion, false, problem),
      ...(line && { line }),
    })),
    traces: {},
  };
}

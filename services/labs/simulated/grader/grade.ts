import { runTaskProcess } from '../../../../shared/host/processes/child.ts';
import { UsageError } from '../../../../shared/model/errors.ts';
import type { Property } from '../../../../shared/model/guarantees.ts';
import type { Trace } from '../../../../shared/report/trace.ts';
import type { Script } from '../../../../shared/sim/moves.ts';
import { labLimits } from '../../lab-limits.ts';
import {
  type LabVerdict,
  MachineTrouble,
  nothingRan,
  type Results,
  resultsOf,
  type Submission,
  type TestResult,
} from '../../results.ts';
import { tooCostly } from '../engine/student-error.ts';

export interface Grade {
  readonly results: Results;
  readonly traces: LabVerdict['traces'];
}

export interface ReplayTask extends Omit<Submission, 'seeds'> {
  readonly script: Script;
  readonly property: Property | undefined;
}

/** What the grader's process is given, and what it sends back. */
export type GraderTask = Submission | ReplayTask;
export type GraderMessage<Result = LabVerdict | Trace> =
  TaskEnd<Result> | { readonly index: number; readonly test: TestResult };
type TaskEnd<Result> = { readonly result: Result } | { readonly problem: string };

type OnResult = (index: number, test: TestResult) => void;

/**
 * Grades in a process of its own. Whatever the student's code does, this gives a result. It throws `MachineTrouble` if
 * the fault is not theirs.
 */
export async function grade(submission: Submission, onResult?: OnResult): Promise<Grade> {
  const startMs = performance.now();
  const ending = await runGrader<LabVerdict>(submission, onResult);
  const verdict = 'result' in ending ? ending.result : nothingRan(submission.labId, ending.problem);
  return { results: resultsOf(verdict, performance.now() - startMs), traces: verdict.traces };
}

/** Makes the moves of a trace again, with the student's code. */
export async function replayLab(replay: ReplayTask): Promise<Trace> {
  const ending = await runGrader<Trace>(replay);
  if ('problem' in ending) throw new UsageError(ending.problem);
  return ending.result;
}

async function runGrader<Result>(task: GraderTask, onResult?: OnResult): Promise<TaskEnd<Result>> {
  const { result, errors } = await runTaskProcess('services/labs/simulated/grader/grader-main.js', task, {
    // Optimising the engine, or collecting garbage in parallel, costs more CPU time than it saves in so short a run.
    execArgv: ['--liftoff-only', '--single-threaded-gc', `--max-old-space-size=${labLimits.graderHeapMegabytes}`],
    env: {},
    onReport(report: GraderMessage<Result>, grader): TaskEnd<Result> | undefined {
      if ('test' in report) return void onResult?.(report.index, report.test);
      grader.kill('SIGKILL');
      return report;
    },
  });
  if (result) return result;
  if (errors.includes(tooCostly) || errors.includes('heap out of memory')) return { problem: tooCostly };
  throw new MachineTrouble(`The grader could not do its work: ${errors || 'it was killed from outside.'}`);
}

import { chmod } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onStopSignal, runTaskProcess } from '../../../shared/host/processes/child.ts';
import { removeDirectory, temporaryDirectory } from '../../../shared/host/processes/reaper.ts';
import { backendOnThisMachine } from '../../../shared/host/servers/throw-away.ts';
import type { Sequence } from '../../../shared/report/diagrams/sequence.ts';
import { MachineTrouble, notGraded, type Results, resultsOf, type TestResult, testResult } from '../results.ts';
import { referenceTo } from './find-lab.ts';
import type { GraderOrder, GraderReport } from './grader-main.ts';
import type { Isolation } from './isolation.ts';
import type { StudentProgram } from './program-files.ts';
import type { ProgramLab } from './program-lab.ts';
import type { CheckResult, GradingPlan } from './run-checks.ts';
import { findToolchain } from './toolchains.ts';

export interface ProgramOptions extends Partial<GradingPlan> {
  readonly isolation: Isolation;
  /** Hears of each check, in order, as soon as it is decided. */
  readonly onResult?: (index: number, test: TestResult) => void;
}

export interface ProgramGrade {
  readonly results: Results;
  /** Of the failures, by the index of their check. */
  readonly diagrams: readonly (Sequence | undefined)[];
}

/** Far beyond any honest run on a loaded machine. It ends a `schema.sql` that never does, and the like. */
const longestGradingMs = 15 * 60_000;

/** Whatever the student's program does, this gives a result. It throws `MachineTrouble` if the fault is not theirs. */
export async function gradeProgram(
  lab: ProgramLab,
  program: StudentProgram,
  options: ProgramOptions,
): Promise<ProgramGrade> {
  const startMs = performance.now();
  const { seeds = [], backend = backendOnThisMachine(), only, isolation } = options;
  const toolchain = await findToolchain(program.language);
  const found: CheckResult[] = [];
  const ending = await inScratchFolder((scratch, signal) => {
    const order = {
      lab: referenceTo(lab),
      folder: join(scratch, 'program'),
      program,
      toolchain,
      isolation,
      seeds,
      backend,
      only,
    };
    return runGrader(order, scratch, signal, (result) => {
      options.onResult?.(found.length, result.test);
      found.push(result);
    });
  });
  if ('trouble' in ending && found.length === 0) throw new MachineTrouble(ending.trouble);
  const problem = 'problem' in ending ? ending.problem : '';
  const tests = lab.checks.map(
    (check, index) =>
      found[index]?.test ??
      ('trouble' in ending ? notGraded(check, ending.trouble) : testResult(check, false, problem)),
  );
  return {
    results: resultsOf({ problem, tests, traces: {} }, performance.now() - startMs),
    diagrams: found.map(({ diagram }) => diagram),
  };
}

/** After Ctrl-C too, the work is stopped and the folder removed before this process ends. */
export async function inScratchFolder<Result>(
  work: (folder: string, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const folder = await temporaryDirectory(join(tmpdir(), 'queuebank-lab-'));
  const stopping = new AbortController();
  const stopListening = onStopSignal((exitStatus) => stopping.abort(exitStatus));
  try {
    // The program's user may pass through, to its own folder.
    await chmod(folder, 0o711);
    return await work(folder, stopping.signal);
  } finally {
    await removeDirectory(folder);
    stopListening();
    if (stopping.signal.aborted) process.exit(stopping.signal.reason);
  }
}

type FinalReport = Exclude<GraderReport, CheckResult>;

/** Gives the reason why the checks that are left have no result, in case there are any. */
async function runGrader(
  order: GraderOrder,
  scratch: string,
  signal: AbortSignal,
  onResult: (result: CheckResult) => void,
): Promise<FinalReport> {
  // The program inherits these, and the grader's other variables may hold secrets. A compiler keeps its cache in HOME.
  const { PATH, CONDA_PREFIX, HOME } = process.env;
  const timeUp = AbortSignal.timeout(longestGradingMs);
  const { result, errors } = await runTaskProcess('services/labs/sql/grader-main.js', order, {
    env: { PATH, CONDA_PREFIX, LANG: 'C.UTF-8', TMPDIR: scratch, ...(order.isolation === 'none' && { HOME }) },
    detached: true,
    // The reaper of a grader that is killed ends all that the grader has started.
    signal: AbortSignal.any([signal, timeUp]),
    onReport: (report: GraderReport) => ('test' in report ? void onResult(report) : report),
  });
  if (result && 'problem' in result) return result;
  if (timeUp.aborted) return { trouble: `Grading was stopped after ${longestGradingMs / 60_000} minutes.` };
  const cause = result?.trouble ?? (errors || 'it was killed, perhaps for lack of memory.');
  return { trouble: `The grader could not do its work: ${cause}` };
}

import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { onStopSignal } from '../../../shared/host/processes/child.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { sequenceHtml } from '../../../shared/report/diagrams/html.ts';
import { numbered } from '../../../shared/report/diagrams/text.ts';
import { type CrashTestOptions, crashTest } from '../../crash-test/crash-test.ts';
import { debugRun } from '../../crash-test/debug-run.ts';
import { CommandError } from '../../crash-test/engine/fixture/commands.ts';
import type { CrashFailure } from '../../crash-test/report/failure.ts';
import { exitStatus } from '../exit-status.ts';
import type { JsonOptions } from '../options.ts';
import { printError, printNote, printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { shellWord, terminalSafe } from '../output/text.ts';
import { junitOfError, junitOfReport } from './junit.ts';
import { describeCrashTest, type ReportedFailure } from './report.ts';

export interface CrashTestCommandOptions extends JsonOptions, CrashTestOptions {
  readonly out: string;
  readonly init?: boolean;
  /** The debugger's port. */
  readonly debug?: number;
  readonly junit?: string;
}

export async function runCrashTest(file: string, given: CrashTestCommandOptions): Promise<void> {
  const stopping = new AbortController();
  onStopSignal((status) => stopping.abort(status));
  const options = { ...given, signal: stopping.signal };
  try {
    await (options.debug ? debug(file, options, options.debug) : judge(file, options));
  } catch (error) {
    if (stopping.signal.aborted) process.exit(stopping.signal.reason);
    const { message, output } =
      error instanceof CommandError
        ? { message: error.reason, output: error.output }
        : { message: (error as Error).message, output: [] };
    // Write the JSON and JUnit reports even now, as CI reads them, and use an exit status other than a failed test's.
    if (options.json) printResult(options, { ok: false, error: { message, output } }, String);
    printError(message);
    for (const words of output) printNote(`  | ${words}`);
    if (process.env.QUEUEBANK_DEBUG) console.error(error);
    await writeJunit(options, junitOfError(file, message, output));
    process.exitCode = exitStatus.badInput;
  }
}

async function judge(file: string, options: CrashTestCommandOptions): Promise<void> {
  // In the log of a CI job, minutes of silence would look like a hang.
  const line = new ProgressLine({ logEveryMs: 30_000 });
  const onProgress = (done: number, total: number, hasBegunAgain: boolean): void => {
    const again = hasBegunAgain ? ', counted anew since the worker showed later steps' : '';
    line.update(`${progressBar(done, total)}  ${done} of ${total} faults${again}`);
  };
  line.update('Running the worker with no faults...');
  const result = await crashTest(file, { ...options, onProgress }).finally(() => line.clear());
  const failures = await Promise.all(result.failures.map((failure) => report(failure, file, options)));
  const whole = {
    ...result,
    failures,
    accepted: result.accepted.map(({ id, message, run }) => ({ id, message, run })),
  };
  printResult(options, whole, describeCrashTest);
  await writeJunit(options, junitOfReport(file, whole));
  process.exitCode = exitStatus[result.verdict === 'passed' ? 'ok' : result.verdict];
}

async function debug(file: string, options: CrashTestCommandOptions, debuggerPort: number): Promise<void> {
  const { replay } = options;
  if (!replay) throw new UsageError('--debug makes one run again. Add it to the Replay command of a failure.');
  const steps = await debugRun(file, {
    ...options,
    replay,
    debuggerPort,
    onNote: printNote,
    onStart({ stdin, stdout, stderr }) {
      for (const output of [stdout, stderr]) output?.on('data', (chunk) => process.stderr.write(chunk));
      // A debugger such as Python's reads its commands from the worker's input.
      if (stdin)
        process.stdin.pipe(
          stdin.on('error', () => {}),
          { end: false },
        );
    },
  }).finally(() => process.stdin.destroy());
  const ending = 'Undecided: with --debug no clean run is made, so the end is not compared.';
  printResult(options, { verdict: 'undecided', ok: false, steps }, () =>
    [...numbered(steps).map(terminalSafe), '', ending].join('\n'),
  );
  process.exitCode = exitStatus.undecided;
}

async function writeJunit({ junit }: CrashTestCommandOptions, xml: string): Promise<void> {
  if (junit) await writeReportFile(junit, xml, '--junit');
}

/** Resolves to whether the file was written. A failure only prints a note, so that a long test's result is not lost. */
async function writeReportFile(path: string, content: string, option: string): Promise<boolean> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
    return true;
  } catch (error) {
    printNote(`Cannot write ${path} (${(error as NodeJS.ErrnoException).code}). Choose another ${option}.`);
    return false;
  }
}

async function report(
  { diagram, ...failure }: CrashFailure,
  file: string,
  { out, backend, unconfined }: CrashTestCommandOptions,
): Promise<ReportedFailure> {
  const words = [
    'queuebank',
    'crash-test',
    file,
    ...(failure.run ? ['--replay', failure.run] : []),
    ...(backend ? ['--backend', backend] : []),
    ...(unconfined ? ['--unconfined'] : []),
  ];
  const replay = words.map(shellWord).join(' ');
  const path = join(out, `${basename(file).replace(/\.\w+$/, '')}-${failure.fault}.html`);
  const page = sequenceHtml(diagram, [...failure.rows, failure.cure].filter(Boolean), replay);
  return { ...failure, replay, diagram: (await writeReportFile(path, page, '--out')) ? path : null };
}

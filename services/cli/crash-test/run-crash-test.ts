import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { onStopSignal } from '../../../shared/host/processes/child.ts';
import { sequenceHtml } from '../../../shared/report/diagrams/html.ts';
import { type CrashTestOptions, crashTest } from '../../crash-test/crash-test.ts';
import { CommandError } from '../../crash-test/engine/fixture/commands.ts';
import type { CrashFailure } from '../../crash-test/report/failure.ts';
import { exitStatus } from '../exit-status.ts';
import type { JsonOptions } from '../options.ts';
import { printError, printNote, printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { shellWord } from '../output/text.ts';
import { describeCrashTest, type ReportedFailure } from './report.ts';

export interface CrashTestCommandOptions extends JsonOptions, CrashTestOptions {
  readonly out: string;
}

export async function runCrashTest(file: string, options: CrashTestCommandOptions): Promise<void> {
  const line = new ProgressLine();
  const stopping = new AbortController();
  onStopSignal((status) => stopping.abort(status));
  const onProgress = (done: number, total: number): void =>
    line.update(`${progressBar(done, total)}  ${done} of ${total} faults`);
  line.update('Running the worker with no faults...');
  try {
    const result = await crashTest(file, { ...options, signal: stopping.signal, onProgress }).finally(() =>
      line.clear(),
    );
    const failures = await Promise.all(result.failures.map((failure) => report(failure, file, options)));
    printResult(options, { ...result, failures }, describeCrashTest);
    process.exitCode = exitStatus[result.verdict === 'passed' ? 'ok' : result.verdict];
  } catch (error) {
    if (stopping.signal.aborted) process.exit(stopping.signal.reason);
    if (!(error instanceof CommandError)) throw error;
    printError(error.reason);
    for (const words of error.output) printNote(`  | ${words}`);
    process.exitCode = exitStatus.badInput;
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
    '--replay',
    failure.run,
    ...(backend ? ['--backend', backend] : []),
    ...(unconfined ? ['--unconfined'] : []),
  ];
  const replay = words.map(shellWord).join(' ');
  const path = join(out, `${basename(file).replace(/\.\w+$/, '')}-${failure.fault}.html`);
  try {
    await mkdir(out, { recursive: true });
    await writeFile(path, sequenceHtml(diagram, [...failure.rows, failure.cure], replay));
    return { ...failure, replay, diagram: path };
  } catch (error) {
    // The verdict took a while, and matters more than its picture.
    printNote(`Cannot write the diagram to ${out} (${(error as NodeJS.ErrnoException).code}). Choose another --out.`);
    return { ...failure, replay, diagram: null };
  }
}

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import type { Trace } from '../../../shared/report/trace.ts';
import { narrate } from '../../../shared/sim/explain.ts';
import { replayLab } from '../../labs/simulated/grader/grade.ts';
import { openFolder, readStudentFile } from '../../labs/simulated/read-folder.ts';
import { failUnless } from '../exit-status.ts';
import { printNote, printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';
import type { TraceOptions } from './options.ts';
import { loadProgram } from './program.ts';
import { describeTrace, summarize } from './report.ts';
import { type Recording, readTraceFile } from './trace-file.ts';

interface ReplayOptions extends TraceOptions {
  readonly lab?: string | undefined;
}

/** Replays the run in a trace file with the current code, which also shows whether a fix works. */
export async function runReplay(file: string, options: ReplayOptions): Promise<void> {
  const recording = await readTraceFile(file);
  const { script, property } = recording;
  const isLab = !options.handlers && (recording.lab !== undefined || options.lab !== undefined);
  const trace = isLab
    ? await replayWithSolution(file, recording, options.lab)
    : narrate(await loadProgram(options.handlers), script, property);
  const ok = trace.violation === null;
  printResult(options, { ok, trace: summarize(trace) }, () => describeTrace(trace));
  if (ok && property && !options.handlers && !isLab) {
    printNote(`The recorded run broke "${property}". This replay ran queuebank's own handlers, and none of yours.`);
  }
  failUnless(ok);
}

async function replayWithSolution(file: string, { script, property, lab }: Recording, given?: string): Promise<Trace> {
  const graded = lab?.solution && join(dirname(file), lab.solution);
  const path = given ?? (graded && existsSync(graded) ? graded : undefined);
  if (path === undefined)
    throw new UsageError(`${file} is a lab's trace, but its solution is not there. Name one with --lab PATH.`);
  const folder = await openFolder(path, lab?.id);
  printNote(`Replaying with ${terminalSafe(folder.solutionPath)}.`);
  return replayLab({ labId: folder.lab.id, source: await readStudentFile(folder.solutionPath), script, property });
}

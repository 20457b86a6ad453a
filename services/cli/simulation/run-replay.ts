import { narrate } from '../../../shared/sim/explain.ts';
import { failUnless } from '../exit-status.ts';
import { printNote, printResult } from '../output/print.ts';
import type { TraceOptions } from './options.ts';
import { loadProgram } from './program.ts';
import { describeTrace, summarize } from './report.ts';
import { readTraceFile } from './trace-file.ts';

/** Makes the file's moves again, with today's handlers. So it also shows whether a fix holds. */
export async function runReplay(file: string, options: TraceOptions): Promise<void> {
  const { script, property } = await readTraceFile(file);
  const trace = narrate(await loadProgram(options.handlers), script, property);
  const ok = trace.violation === null;
  printResult(options, { ok, trace: summarize(trace) }, () => describeTrace(trace));
  if (ok && property && !options.handlers) {
    printNote(`The recorded run broke "${property}". This replay ran queuebank's own handlers, and none of yours.`);
  }
  failUnless(ok);
}

import '../without-eval.ts';
import quickJs from '@jitl/quickjs-ng-wasmfile-release-sync';
import wasmUrl from '@jitl/quickjs-ng-wasmfile-release-sync/wasm?url';
import { newVariant } from 'quickjs-emscripten-core';
import type { Trace } from '../../../shared/report/trace.ts';
import type { Submission, TestResult } from '../../labs/results.ts';
import guest from '../../labs/simulated/engine/guest.js?raw';
import { judge } from '../../labs/simulated/grader/judge.ts';

// One grading, by the command line's own grader, on a thread that can be ended.

export interface CheckSummary {
  readonly test: TestResult;
  readonly trace: Trace | undefined;
}

/** What the worker says. A `problem` is the student's, such as a syntax error. A `failure` is not. */
export type WorkerMessage =
  | { readonly type: 'alive' }
  | ({ readonly type: 'check' } & CheckSummary)
  | { readonly type: 'end'; readonly problem: string | undefined; readonly tests: readonly TestResult[] }
  | { readonly type: 'failure'; readonly reason: string };

const heartbeatMs = 500;
const tell = (news: WorkerMessage): void => postMessage(news);

addEventListener('message', async ({ data }: MessageEvent<Submission>) => {
  let beatAtMs = 0;
  const onOrder = (): void => {
    if (Date.now() - beatAtMs < heartbeatMs) return;
    beatAtMs = Date.now();
    tell({ type: 'alive' });
  };
  try {
    // All downloads come before the first message, which starts the clock on the student's code.
    const [wasm] = await Promise.all([fetch(wasmUrl), quickJs.importFFI(), quickJs.importModuleLoader()]);
    const variant = newVariant(quickJs, { wasmModule: await WebAssembly.compile(await wasm.arrayBuffer()) });
    const { problem, tests } = await judge(
      data,
      { variant, guest },
      { onOrder, onResult: (_index, test, trace) => tell({ type: 'check', test, trace }) },
    );
    tell({ type: 'end', problem, tests });
  } catch (error) {
    tell({ type: 'failure', reason: (error as Error).message });
  }
});

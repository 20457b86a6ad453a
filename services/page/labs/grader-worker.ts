import '../without-eval.ts';
import variant from '@jitl/quickjs-ng-wasmfile-release-sync';
import { judge } from '../../labs/grading/judge.ts';
import type { Submission } from '../../labs/grading/results.ts';
import guest from '../../labs/sandbox/guest.js?raw';
import type { News } from './grading.ts';

// One grading, by the command line's own grader, on a thread that can be ended.

const heartbeatMs = 500;
const tell = (news: News): void => postMessage(news);

addEventListener('message', async ({ data }: MessageEvent<Submission>) => {
  let beatAtMs = 0;
  const onOrder = (): void => {
    if (Date.now() - beatAtMs < heartbeatMs) return;
    beatAtMs = Date.now();
    tell({ type: 'alive' });
  };
  try {
    const { problem } = await judge(
      data,
      { variant, guest },
      { onOrder, onResult: (_index, test, trace) => tell({ type: 'check', test, trace }) },
    );
    tell({ type: 'end', problem });
  } catch (error) {
    tell({ type: 'failure', reason: (error as Error).message });
  }
});

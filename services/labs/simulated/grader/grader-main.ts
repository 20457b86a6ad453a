import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { TestResult } from '../../results.ts';
import { installedEngine } from '../engine/installed-engine.ts';
import { StudentEngine } from '../engine/student-engine.ts';
import { StudentError } from '../engine/student-error.ts';
import type { GraderMessage, GraderTask } from './grade.ts';
import { Candidate, judge } from './judge.ts';

// One grading or replay, in a process that can be killed. Its parent hears by IPC, which the sandbox cannot reach.

const [task] = (await once(process, 'message')) as [GraderTask];
const orderCount = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
new Worker(new URL('./watchdog.js', import.meta.url), { workerData: orderCount }).unref();
const onOrder = (): void => void Atomics.add(orderCount, 0, 1);
const tell = (news: GraderMessage): void => void process.send?.(news);

if ('script' in task) {
  const { labId, source, script, property } = task;
  try {
    const candidate = new Candidate(labId, await StudentEngine.open(source, installedEngine(), onOrder));
    tell({ result: candidate.replay(script, property) });
  } catch (error) {
    if (!(error instanceof StudentError)) throw error;
    tell({ problem: error.message });
  }
} else {
  const onResult = (index: number, test: TestResult): void => tell({ index, test });
  tell({ result: await judge(task, installedEngine(), { onOrder, onResult }) });
}

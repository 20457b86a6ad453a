import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { judge } from './judge.ts';
import type { Submission } from './results.ts';

// One grading, in a process that can be killed. Its parent gets the verdict by IPC, which the sandbox cannot reach.

const [submission] = (await once(process, 'message')) as [Submission];
new Worker(new URL('./watchdog.js', import.meta.url)).unref();
process.send?.(await judge(submission));

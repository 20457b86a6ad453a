import { workerData } from 'node:worker_threads';
import { labLimits } from '../lab-limits.ts';

// A thread beside the grader. It watches CPU time and not the clock, so that a busy machine fails nobody.
// What it bounds is one turn of the student's code, which takes a right solution well under a millisecond.

const orderCount = workerData as Int32Array;
let last = { orders: 0, atMs: 0 };

setInterval(() => {
  const { user, system } = process.cpuUsage();
  const now = { orders: Atomics.load(orderCount, 0), atMs: (user + system) / 1000 };
  if (now.orders !== last.orders) last = now;
  if (now.atMs - last.atMs > labLimits.orderCpuMs || now.atMs > labLimits.graderCpuMs)
    process.kill(process.pid, 'SIGKILL');
}, 100);

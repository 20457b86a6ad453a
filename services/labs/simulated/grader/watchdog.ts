import { writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { labLimits } from '../../lab-limits.ts';
import { tooCostly } from '../engine/student-error.ts';

// A thread beside the grader. It watches CPU time and not the clock, so that a busy machine fails nobody.
// What it bounds is one turn of the student's code, which takes a right solution some milliseconds at most.

const orderCount = workerData as Int32Array;
let last = { orders: 0, atMs: 0 };

setInterval(() => {
  const { user, system } = process.cpuUsage();
  const now = { orders: Atomics.load(orderCount, 0), atMs: (user + system) / 1000 };
  // The count is odd during a turn.
  if (now.orders !== last.orders || now.orders % 2 === 0) last = now;
  if (now.atMs - last.atMs > labLimits.orderCpuMs || now.atMs > labLimits.graderCpuMs) {
    // This tells the parent that the kill did not come from outside.
    writeSync(2, tooCostly);
    process.kill(process.pid, 'SIGKILL');
  }
}, 100);

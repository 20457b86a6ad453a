import { setTimeout as sleep } from 'node:timers/promises';
import { onStopSignal } from '../../../shared/host/processes/child.ts';

const shutdownDeadlineMs = 4_500;

/** Waits for Ctrl-C or another stop signal, runs `close` for a limited time, and ends the process. */
export async function untilStopped(close: () => Promise<void>): Promise<never> {
  // Keep listening after the first signal, because npm forwards a Ctrl-C that the terminal has already delivered.
  await new Promise(onStopSignal);
  // Past the deadline, leaving is safe: the children end when they find their supervisor gone.
  await Promise.race([close(), sleep(shutdownDeadlineMs)]);
  process.exit();
}

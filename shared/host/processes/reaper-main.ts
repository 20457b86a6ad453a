import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive } from './child.ts';
import { type Leftover, removeLeftover } from './leftovers.ts';
import { killMarked, sendSignal } from './process-table.ts';
import type { ReaperMessage } from './reaper.ts';

// The reaper: a small process that waits for its parent to die, and then ends the parent's children and removes its
// temporary data.

const endWithinMs = 3_000;
const finishWithinMs = 90_000;

const signals = new Map<number, NodeJS.Signals>();
const marks = new Set<string>();
const leftovers = new Map<string, Leftover>();

process.on('message', (message: ReaperMessage) => {
  if ('pid' in message) {
    if (message.mark) marks.add(message.mark);
    if (message.signal) signals.set(message.pid, message.signal);
    else signals.delete(message.pid);
  } else if (message.removed) leftovers.delete(JSON.stringify(message.leftover));
  else leftovers.set(JSON.stringify(message.leftover), message.leftover);
});

process.on('disconnect', async () => {
  setTimeout(() => process.exit(1), finishWithinMs);
  for (const [pid, signal] of signals) sendSignal(pid, signal);
  for (const mark of marks) killMarked(mark);
  // Wait for the processes to end first, because while they run they could write the temporary data again.
  const deadlineMs = performance.now() + endWithinMs;
  while (leftovers.size > 0 && [...signals.keys()].some(isAlive) && performance.now() < deadlineMs) await sleep(20);
  await Promise.allSettled([...leftovers.values()].map(removeLeftover));
  process.exit(0);
});

// The empty callback swallows the error that is raised if the parent has already gone.
process.send?.('listening', undefined, undefined, () => {});

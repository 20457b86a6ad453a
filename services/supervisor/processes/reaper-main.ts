import { killMarked, sendSignal } from './process-table.ts';
import type { ReaperMessage } from './reaper.ts';

// Outlives its supervisor by a moment, to end the processes that cannot notice that it is gone.

const signals = new Map<number, NodeJS.Signals>();
const marks = new Set<string>();

process.on('message', ({ pid, signal, mark }: ReaperMessage) => {
  if (mark) marks.add(mark);
  if (signal) signals.set(pid, signal);
  else signals.delete(pid);
});

process.on('disconnect', () => {
  for (const [pid, signal] of signals) sendSignal(pid, signal);
  for (const mark of marks) killMarked(mark);
});

process.send?.('listening');

import type { ReaperMessage } from './reaper.ts';

// Outlives its supervisor by a moment, to end the processes that cannot notice that it is gone.

const signals = new Map<number, NodeJS.Signals>();

process.on('message', ({ pid, signal }: ReaperMessage) => {
  if (signal) signals.set(pid, signal);
  else signals.delete(pid);
});

process.on('disconnect', () => {
  for (const [pid, signal] of signals) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended already.
    }
  }
});

process.send?.('listening');

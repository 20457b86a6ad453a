import { watchFile } from 'node:fs';

const pollMs = 200;

/**
 * Runs `work` now and after each save, never two at once. It polls, because editors replace a file
 * when they save it, and shared folders of virtual machines send no events.
 */
export function watchSolution(paths: readonly string[], work: () => Promise<void>): void {
  let running = Promise.resolve();
  let queued = false;
  const enqueue = (): void => {
    if (queued) return;
    queued = true;
    running = running.then(() => {
      queued = false;
      return work();
    });
  };
  for (const path of paths) watchFile(path, { interval: pollMs }, enqueue);
  enqueue();
}

/** Browsers have no `timers/promises`. Rejects, once the time is up, if the signal was aborted meanwhile. */
export async function sleep(durationMs: number, signal?: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, durationMs));
  signal?.throwIfAborted();
}

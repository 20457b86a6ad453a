import { setTimeout as sleep } from 'node:timers/promises';

const firstPauseMs = 10;
const longestPauseMs = 100;

export interface WaitOptions {
  /** How long to wait. The default is the time-out that the test network was started with. */
  readonly timeoutMs?: number | undefined;
}

export class TimeoutError extends Error {
  override readonly name = 'TimeoutError';

  constructor(awaited: string, timeoutMs: number, reasons: readonly string[]) {
    super([`Waited ${timeoutMs / 1000} s for ${awaited}.`, ...reasons].join(' '));
  }
}

/** Calls `condition` repeatedly until it gives a truthy value, and returns that. Returns undefined if time runs out. */
export async function poll<Value>(
  condition: () => Value | Promise<Value>,
  timeoutMs: number,
): Promise<Truthy<Value> | undefined> {
  const deadlineMs = performance.now() + timeoutMs;
  for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(pauseMs * 1.5, longestPauseMs)) {
    const value = await condition();
    if (value) return value as Truthy<Value>;
    if (performance.now() >= deadlineMs) return undefined;
    await sleep(pauseMs);
  }
}

export type Truthy<Value> = Exclude<Value, false | 0 | '' | null | undefined>;

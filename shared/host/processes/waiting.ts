import { setTimeout as sleep } from 'node:timers/promises';

const firstPauseMs = 10;
const longestPauseMs = 100;

export interface WaitOptions {
  /** Default: the network's. */
  readonly timeoutMs?: number | undefined;
}

export class TimeoutError extends Error {
  override readonly name = 'TimeoutError';

  constructor(awaited: string, timeoutMs: number, reasons: readonly string[]) {
    super([`Waited ${timeoutMs / 1000} s for ${awaited}.`, ...reasons].join(' '));
  }
}

/** Looks until the condition gives something truthy, and returns that. Undefined means that time ran out. */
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

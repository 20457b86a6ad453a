import { defaultAtmTimeoutMs } from '../model/network.ts';
import type { Task } from '../model/tasks.ts';

/**
 * How fast messages move. In `slow` motion they pause in the outbox and in the broker. In `step` each waits until the
 * user lets it through.
 */
export const paces = ['normal', 'slow', 'step'] as const;

export type Pace = (typeof paces)[number];

/**
 * In slow motion, how long messages wait in an outbox, and money in the holding account. It is longer than `travelMs`,
 * so that a batch of messages is answered before its sender could send it again.
 */
const lingerMs = 1_100;

/** In slow motion and step-by-step mode, how long a batch of messages takes to arrive. */
export const travelMs = 900;

/** An ATM's question and its answer each go by way of the clearing bank. */
const atmHops = 4;

const relayHoldMs: Record<Pace, number> = { normal: 0, slow: lingerMs, step: Number.POSITIVE_INFINITY };

/**
 * How long an ATM's time-out is postponed at each pace, so that an answer which the page has delayed is not taken for a
 * lost one.
 */
const timeOutHoldMs: Record<Pace, number> = {
  normal: defaultAtmTimeoutMs,
  slow: (atmHops + 1) * (lingerMs + travelMs),
  step: 60_000,
};

/** How long a background task that has been held back waits before it starts. */
export function backgroundTaskHoldMs(type: Task['type'], pace: Pace, cut: boolean): number {
  if (type === 'time-out') return cut ? 0 : timeOutHoldMs[pace];
  return type === 'relay' || type === 'release' ? relayHoldMs[pace] : 0;
}

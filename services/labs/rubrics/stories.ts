import type { NodeId } from '../../../shared/model/network.ts';
import type { Call } from '../../../shared/sim/calls.ts';
import { fairWeather, type Scheduler } from '../../../shared/sim/scheduler.ts';

/** One chosen run. The simulator checks it like any other; it may also make a complaint of its own. */
export type Story = (scheduler: Scheduler, complain: (complaint: string) => void) => void;

/** A story in which each call has settled before the next is made. */
export function oneByOne(...calls: Call[]): Story {
  return (scheduler) => callInTurn(scheduler, calls);
}

export function callInTurn(scheduler: Scheduler, calls: readonly Call[]): void {
  for (const call of calls) {
    scheduler.call(call);
    if (!scheduler.settle()) return;
  }
}

/** For a while every job for these nodes is lost. Unlike a cut that heals, nothing tells anybody when it ends. */
export function losePacketsTo(scheduler: Scheduler, nodes: readonly NodeId[], durationMs: number): void {
  const fair = fairWeather();
  scheduler.weather = {
    ...fair,
    forecast: ({ to }) => ({ afterMs: 2, fate: nodes.includes(to) ? 'drop' : 'deliver' }),
  };
  scheduler.runFor(durationMs);
  scheduler.weather = fair;
}

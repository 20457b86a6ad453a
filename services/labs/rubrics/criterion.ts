import type { Cents } from '../../../shared/model/money.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { Call } from '../../../shared/sim/calls.ts';
import type { ExplorationOptions } from '../../../shared/sim/explore.ts';
import type { Property } from '../../../shared/sim/properties.ts';
import { fairWeather, type Scheduler } from '../../../shared/sim/scheduler.ts';
import type { FaultKind } from '../../../shared/sim/storm.ts';

/** One chosen run. The simulator checks it like any other; it may also make a complaint of its own. */
export type Story = (scheduler: Scheduler, complain: (complaint: string) => void) => void;

/** One line of the score. It is passed whole or not at all, and always includes that everything settles. */
export interface Criterion {
  readonly name: string;
  readonly points: number;
  /** Guarantees that another criterion pays for, so that one mistake does not cost everything. */
  readonly ignores?: readonly Property[];
  readonly stories?: readonly Story[];
  /** Every interleaving of a few calls, within bounds. */
  readonly explorations?: readonly Pick<
    ExplorationOptions,
    'calls' | 'bounds' | 'secondWorkers' | 'faultsAt' | 'maxStates'
  >[];
  /** Longer runs, one for each seed, which also picks the amounts. */
  readonly storms?: { readonly calls: (amount: () => Cents) => Call[]; readonly faults: readonly FaultKind[] };
}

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

import type { Property } from '../../../../shared/model/guarantees.ts';
import type { Call } from '../../../../shared/sim/calls.ts';
import type { ExplorationOptions } from '../../../../shared/sim/explorer/explore.ts';
import type { FaultKind } from '../../../../shared/sim/random-faults.ts';
import type { Scheduler } from '../../../../shared/sim/scheduler.ts';
import type { Program } from '../../../../shared/sim/world.ts';
import type { Work } from './work.ts';

/** A kind of run. It is made `runs` times, each with other work. */
export type Trial = Story | Storm | Exploration;

/** Faults that are aimed. The simulator checks the run like any other. */
export interface Story {
  readonly type: 'story';
  readonly runs: number;
  /** The length of a queue or of an outage. After a failure, the smallest size that fails is looked for. */
  readonly size: number;
  /** `complain` is for a failure that is not about money. */
  play(scheduler: Scheduler, work: Work, size: number, complain: (complaint: string) => void): void;
}

/** Faults at random. */
export interface Storm {
  readonly type: 'storm';
  readonly runs: number;
  readonly faults: readonly FaultKind[];
  calls(work: Work): Call[];
}

/** Every interleaving of a few calls, within bounds. */
export interface Exploration {
  readonly type: 'exploration';
  readonly runs: number;
  plan(work: Work): Pick<ExplorationOptions, 'calls' | 'bounds' | 'secondWorkers' | 'faultsAt'>;
}

export function story(runs: number, play: Story['play'], size = 1): Story {
  return { type: 'story', runs, play, size };
}

export function storm(runs: number, faults: Storm['faults'], calls: Storm['calls']): Storm {
  return { type: 'storm', runs, faults, calls };
}

export function exploration(runs: number, plan: Exploration['plan']): Exploration {
  return { type: 'exploration', runs, plan };
}

/** One line of the score. It is passed whole or not at all. */
export interface Criterion {
  readonly name: string;
  readonly points: number;
  readonly trials: readonly Trial[];
}

export interface Rubric extends Pick<Program, 'watch' | 'patienceMs'> {
  /**
   * The first has no faults, and must pass before any other counts. The last runs on strange networks, where it
   * repeats the trials of all the others before its own. The points add up to 100.
   */
  readonly criteria: readonly Criterion[];
  /** What the handout does not promise. Every other property counts. */
  readonly unpromised?: readonly Property[];
  readonly withAtms?: true;
}

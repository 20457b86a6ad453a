import type { Property } from '../../../../shared/model/guarantees.ts';
import type { Call } from '../../../../shared/sim/calls.ts';
import type { ExplorationOptions } from '../../../../shared/sim/explorer/explore.ts';
import type { FaultKind } from '../../../../shared/sim/random-faults.ts';
import type { Scheduler } from '../../../../shared/sim/scheduler.ts';
import type { Program } from '../../../../shared/sim/world.ts';
import type { Work } from './work.ts';

/** A kind of run. It is made `runs` times, each with other work. */
export type Trial = AimedFaults | RandomFaultTrial | ExploredTrial;

/** A trial that injects particular faults at chosen moments. The simulator checks the run like any other. */
export interface AimedFaults {
  readonly type: 'aimed';
  readonly runs: number;
  /** The length of a queue or of an outage. After a failure, the smallest size that fails is looked for. */
  readonly size: number;
  /**
   * Plays the run. It calls `complain` to report a failure that moves no money wrongly, such as sending too many
   * messages.
   */
  play(scheduler: Scheduler, work: Work, size: number, complain: (complaint: string) => void): void;
}

/** Faults at random. */
export interface RandomFaultTrial {
  readonly type: 'random';
  readonly runs: number;
  readonly faults: readonly FaultKind[];
  calls(work: Work): Call[];
}

/** Every interleaving of a few calls, within bounds. */
export interface ExploredTrial {
  readonly type: 'exploration';
  readonly runs: number;
  plan(work: Work): Pick<ExplorationOptions, 'calls' | 'bounds' | 'secondWorkers' | 'faultsAt'>;
}

export function aimedFaults(runs: number, play: AimedFaults['play'], size = 1): AimedFaults {
  return { type: 'aimed', runs, play, size };
}

export function randomFaults(
  runs: number,
  faults: RandomFaultTrial['faults'],
  calls: RandomFaultTrial['calls'],
): RandomFaultTrial {
  return { type: 'random', runs, faults, calls };
}

export function exploration(runs: number, plan: ExploredTrial['plan']): ExploredTrial {
  return { type: 'exploration', runs, plan };
}

/** One line of the score. It is passed whole or not at all. */
export interface Criterion {
  readonly name: string;
  readonly points: number;
  readonly trials: readonly Trial[];
  /** Trials that need the earlier checks' rules too. They are made only if all of those have passed. */
  readonly combined?: readonly Trial[];
  /** The guarantees that make up its rule, where its runs could also break those of another check. */
  readonly about?: readonly Property[];
}

export interface Rubric extends Pick<Program, 'watch' | 'waitLimitMs'> {
  /**
   * The first has no faults, and must pass before any other counts. The last runs on strange networks, where it
   * repeats the trials of the others that passed, and then makes its own if all did. The points add up to 100, and the
   * last has no more than any in between, so that mending a mistake never lowers the score.
   */
  readonly criteria: readonly Criterion[];
  /** What the handout does not promise. Every other property counts. */
  readonly unpromised?: readonly Property[];
  readonly withAtms?: true;
}

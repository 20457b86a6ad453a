import type { Cents } from '../../../shared/model/money.ts';
import type { Call } from '../../../shared/sim/calls.ts';
import type { ExplorationOptions } from '../../../shared/sim/explore.ts';
import type { Property } from '../../../shared/sim/properties.ts';
import type { FaultKind } from '../../../shared/sim/storm.ts';
import type { Story } from './stories.ts';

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

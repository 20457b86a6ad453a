import type { Trace } from '../report/trace.ts';
import { narrate } from '../sim/explain.ts';
import { type ExplorationOptions, explore } from '../sim/explorer/explore.ts';
import { presets } from '../sim/explorer/presets.ts';
import type { Script } from '../sim/moves.ts';
import type { Failure } from '../sim/replay.ts';
import { shrink } from '../sim/shrink.ts';
import { programOf } from './program-of.ts';
import { handlersWithout, type Safeguard, safeguards } from './safeguards.ts';

const { direct } = presets;

/**
 * For each safeguard, what the explorer searches: one transfer of $10, with the one kind of fault that the safeguard
 * protects against.
 */
const searches: Record<Safeguard, ExplorationOptions> = {
  outbox: { ...direct, bounds: { crashes: 1 }, properties: ['exactly-once'] },
  nq: { ...direct, bounds: { crashes: 1 }, properties: ['exactly-once'] },
  key: { ...direct, calls: [...direct.calls, ...direct.calls], bounds: {}, properties: ['exactly-once'] },
  resending: { ...direct, bounds: { misdeliveries: 1 }, properties: ['progress'] },
};

export interface FailureSearch {
  /** How many states of the network the explorer went through. */
  readonly states: number;
  readonly failure: Failure | undefined;
}

/** The same safeguards always give the same run, so their names are all that a link needs. */
export function shortestFailure(removed: readonly Safeguard[]): FailureSearch {
  const program = programOf(handlersWithout(removed));
  const wanted = new Set((removed.length > 0 ? removed : safeguards).map((safeguard) => searches[safeguard]));
  const explorations = [...wanted].map((search) => explore(program, { ...search, encoreStates: 0 }));
  const failures = explorations.flatMap(({ failures }) => failures.map((failure) => shrink(program, failure)));
  const length = ({ script }: { script: Script }): number => script.moves.length;
  return {
    states: explorations.reduce((sum, { states }) => sum + states, 0),
    failure: failures.toSorted((one, other) => length(one) - length(other))[0],
  };
}

/** The same moves and the same faults, on handlers that lack these safeguards. */
export function runWithout(removed: readonly Safeguard[], { script, violation }: Failure): Trace {
  return narrate(programOf(handlersWithout(removed)), script, violation.property);
}

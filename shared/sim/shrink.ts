import type { Call } from './calls.ts';
import { explore } from './explorer/explore.ts';
import type { Move, Script } from './moves.ts';
import { type Failure, replay } from './replay.ts';
import type { Program } from './world.ts';

/** How many moves (simulator actions) shrinking may replay. A count, unlike a time, is the same on every machine. */
const defaultShrinkEffort = 600_000;

const startingMoves = 30;
const maxCallsToExplore = 3;

export function isFault({ type }: Move): boolean {
  return [
    'crash',
    'failed-transaction',
    'unknown-commit',
    'drop',
    'duplicate',
    'cut',
    'wipe-broker',
    'restore',
  ].includes(type);
}

/** Turns a run into the same run with simpler requests. */
export type Rewrite = (script: Script) => Script;

export function callsOf({ moves }: Script): Call[] {
  return [...new Map(moves.flatMap((move) => ('call' in move ? [[move.caller, move.call]] : []))).values()];
}

/**
 * Finds a shorter run that breaks the same guarantee. A replay finishes any work that the removed moves left undone.
 */
export function shrink(
  program: Program,
  failure: Failure,
  effort = defaultShrinkEffort,
  rewrites?: (script: Script) => Iterable<Rewrite>,
): Failure {
  const { property } = failure.violation;
  let best = failure;
  let effortLeft = effort;

  const attempt = (script: Script): boolean => {
    if (effortLeft <= 0) return false;
    let needed = Number.POSITIVE_INFINITY;
    let possible = 0;
    const scripted = new Set(script.moves);
    const world = replay(
      program,
      script,
      (world) => {
        world.observers.push({
          moved: (move) => {
            if (scripted.has(move)) possible++;
          },
          violated: (violation) => {
            if (violation.property === property) needed = possible + 1;
          },
        });
      },
      property,
    );
    effortLeft -= world.script.moves.length + startingMoves * world.simulatedNodes.size;
    const violation = world.violations.get(property);
    if (!violation) return false;
    best = { violation, script: { ...script, moves: world.script.moves.slice(0, Math.min(needed, possible)) } };
    return true;
  };

  /** Tries to delete the moves that `matches` picks: first all at once, then in ever smaller groups. */
  const remove = (matches: (move: Move) => boolean): void => {
    for (let size = best.script.moves.filter(matches).length; size > 0 && effortLeft > 0; size >>= 1) {
      for (let start = 0; effortLeft > 0; ) {
        const { setup, moves } = best.script;
        const doomed = new Set(moves.filter(matches).slice(start, start + size));
        if (doomed.size === 0) break;
        if (!attempt({ setup, moves: moves.filter((move) => !doomed.has(move)) })) start += size;
      }
    }
  };

  /**
   * Removing moves cannot reorder them or replace one fault by another. Once few calls are left, the explorer searches
   * for a shorter run from scratch.
   */
  const exploreAfresh = (): void => {
    const { setup, moves } = best.script;
    const calls = callsOf(best.script);
    const faults = moves.filter(isFault).length;
    if (calls.length > maxCallsToExplore || faults < 2) return;
    const most = faults - 1;
    const bounds = { crashes: most, misdeliveries: most, databaseFaults: most, faults: most };
    const options = { network: setup.network, calls, bounds, properties: [property], moduleState: true };
    const [found] = explore(program, { ...options, maxStates: effort / 100 }).failures;
    if (found) attempt(found.script);
  };

  const shorten = (): void => {
    for (let before = Number.POSITIVE_INFINITY; best.script.moves.length < before; ) {
      before = best.script.moves.length;
      const { setup, moves } = best.script;
      if (setup.coldStart) attempt({ setup: { ...setup, coldStart: false }, moves });
      for (const node of setup.secondWorkers ?? []) {
        const secondWorkers = best.script.setup.secondWorkers?.filter((other) => other !== node);
        // Try the run without this node's second process, by giving its moves to the first.
        const moves = best.script.moves.map((move) =>
          'worker' in move && move.node === node ? { ...move, worker: 0 } : move,
        );
        attempt({ setup: { ...best.script.setup, secondWorkers }, moves });
      }
      remove(({ type }) => type === 'request');
      remove(isFault);
      for (const node of setup.network.atms.map(({ id }) => id).concat(setup.network.banks)) {
        const others = best.script.moves.filter((move) => !('node' in move) || move.node !== node);
        if (others.length < best.script.moves.length) attempt({ setup: best.script.setup, moves: others });
      }
      remove(() => true);
      if (best.script.moves.length >= before) exploreAfresh();
    }
  };

  attempt(best.script);
  shorten();
  // Alternate the two: simpler requests may need fewer moves, and a shorter run may allow simpler requests.
  for (let round = 0; rewrites && round < 2; round++) {
    effortLeft = effort / 4;
    for (const rewrite of rewrites(best.script)) attempt(rewrite(best.script));
    if (round === 0) shorten();
  }
  return best;
}

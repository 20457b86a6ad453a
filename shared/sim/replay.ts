import { allProperties, type Property, type Violation } from '../model/guarantees.ts';
import { limits } from '../model/limits.ts';
import { checkAtRest, reportStall } from './checks/at-rest.ts';
import { checkTrial, trialsOf } from './checks/restores.ts';
import type { Script, Setup } from './moves.ts';
import { Scheduler } from './scheduler.ts';
import type { Program } from './world.ts';
import { World } from './world.ts';

/** A violation, and a run that shows it. */
export interface Failure {
  readonly violation: Violation;
  readonly script: Script;
}

/** Starts every process of a new simulated network. These steps are not recorded as part of the run. */
export function startWorkers(world: World): World {
  const { secondWorkers = [], coldStart } = world.setup;
  world.program.watch?.(world);
  for (const node of world.simulatedNodes.keys()) world.apply({ type: 'start', node, worker: 0 });
  for (const node of secondWorkers) world.apply({ type: 'start', node, worker: 1 });
  if (!coldStart) {
    const scheduler = new Scheduler(world);
    scheduler.settle();
    scheduler.detach();
  }
  return world;
}

export function startWorld(program: Program, setup: Setup): World {
  return startWorkers(new World(program, setup));
}

/** Ends the faults, and checks that all work then finishes with no new requests and leaves the ledgers right. */
export function finish(scheduler: Scheduler, isOver?: () => boolean): void {
  scheduler.repair();
  const { world } = scheduler;
  const isSettled = scheduler.settle(isOver);
  if (isOver?.()) return;
  if (!isSettled || (world.ledgers.history === 'torn' && !tryEveryLink(scheduler))) reportStall(world);
  else checkAtRest(world);
}

/** After a restore, lets the nodes detect lost commits, then sends requests over every queue. False if they stall. */
function tryEveryLink(scheduler: Scheduler): boolean {
  const { ledgers, callers } = scheduler.world;
  scheduler.runFor(limits.idleProbeMs + 2 * limits.atmIdleProbeMs);
  const trials = trialsOf(ledgers, `trial${Math.max(...callers.keys(), 0)}`);
  const triers = trials.map(({ call }) => scheduler.call(call));
  if (!scheduler.settle()) return false;
  for (const [at, trial] of trials.entries()) checkTrial(ledgers, trial, callers.get(triers[at] as number)?.outcome);
  return true;
}

/**
 * Replays a recorded run, skipping any moves (actions) that are now impossible, and lets it finish with no faults. It
 * stops early if the guarantee `until` is broken.
 */
export function replay(
  program: Program,
  { setup, moves }: Script,
  watch?: (world: World) => void,
  until?: Property,
): World {
  const world = startWorld(program, setup);
  world.moves = [];
  watch?.(world);
  for (const move of moves) world.apply(move);
  finish(new Scheduler(world), until && (() => world.violations.has(until)));
  return world;
}

/** One failure for each of the `wanted` guarantees that the run broke, the most informative first. */
export function failuresOf(world: World, wanted: readonly Property[] = allProperties): Failure[] {
  return allProperties.flatMap((property) => {
    const violation = world.violations.get(property);
    return violation && wanted.includes(property) ? [{ violation, script: world.script }] : [];
  });
}

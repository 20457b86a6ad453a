import type { Property } from '../model/guarantees.ts';
import { findAtm, nodesOf } from '../model/network.ts';
import { type Trace, traceFormat } from '../report/trace.ts';
import type { Script } from './moves.ts';
import { toPlainJson } from './plain-json.ts';
import { type Failure, failuresOf, finish, startWorld } from './replay.ts';
import { Scheduler } from './scheduler.ts';
import { shrink } from './shrink.ts';
import { describeDamage } from './tracing/damage.ts';
import { fold, unfolded } from './tracing/fold.ts';
import { Narrator } from './tracing/narrator.ts';
import { snapshot } from './tracing/snapshot.ts';
import type { Program } from './world.ts';

/** Shortens a failed run as far as possible while it still fails in the same way, and describes it step by step. */
export function explain(program: Program, failure: Failure, shrinkEffort?: number): Trace {
  return narrate(program, shrink(program, failure, shrinkEffort).script, failure.violation.property);
}

/**
 * Replays a run and describes its steps, up to where it breaks `property`. If it does not, another broken guarantee
 * from `count` is shown, or else the whole run.
 */
export function narrate(program: Program, script: Script, property?: Property, count?: readonly Property[]): Trace {
  const { network } = script.setup;
  const world = startWorld(program, script.setup);
  const start = snapshot(program, world);
  const narrator = new Narrator(program, world, property);
  world.observers.push(narrator);
  for (const move of script.moves) world.apply(move);
  finish(new Scheduler(world));

  const violation = (property && world.violations.get(property)) ?? failuresOf(world, count)[0]?.violation ?? null;
  if (violation && violation.property !== property) return narrate(program, script, violation.property);
  const { steps, caughtAt } = narrator;
  return {
    format: traceFormat,
    violation,
    // After a handler has thrown, wrong balances only reflect the unfinished work, so they are not listed.
    damage: violation?.property === 'no-errors' ? [] : describeDamage(world.ledgers),
    nodes: nodesOf(network).map((id) => {
      return { id, role: id === network.clearing ? 'clearing' : findAtm(network, id) ? 'atm' : 'bank' };
    }),
    start,
    steps: violation ? fold(steps, violation, caughtAt) : unfolded(steps),
    script: JSON.parse(toPlainJson(script)),
  };
}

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

/** The shortest run found that fails in the same way, as a trace. */
export function explain(program: Program, failure: Failure, shrinkEffort?: number): Trace {
  return narrate(program, shrink(program, failure, shrinkEffort).script, failure.violation.property);
}

/** Replays a script, and tells how it breaks `property`, or else another of those that `count`, or else all of it. */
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
    // After an error, what is left undone says nothing of the code's rules.
    damage: violation?.property === 'no-errors' ? [] : describeDamage(world.ledgers),
    nodes: nodesOf(network).map((id) => {
      return { id, role: id === network.clearing ? 'clearing' : findAtm(network, id) ? 'atm' : 'bank' };
    }),
    start,
    steps: violation ? fold(steps, violation, caughtAt) : unfolded(steps),
    script: JSON.parse(toPlainJson(script)),
  };
}

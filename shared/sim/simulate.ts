import type { Property } from '../model/guarantees.ts';
import { type NetworkDefinition, nodesOf } from '../model/network.ts';
import type { Call } from './calls.ts';
import { Coverage, type Reached } from './coverage.ts';
import { Random } from './random.ts';
import { type FaultKind, faultKinds, RandomFaults } from './random-faults.ts';
import { type Failure, failuresOf, finish, startWorld } from './replay.ts';
import { Scheduler } from './scheduler.ts';
import { TraceHash } from './trace-hash.ts';
import { defaultTransfers, randomCalls, simulatedNetwork } from './workload.ts';
import type { Program, World } from './world.ts';

const callsPerBurst = 12;

export interface SimulationOptions {
  readonly seed: number;
  readonly network?: NetworkDefinition | undefined;
  /** Made in this order, at random times. Without them, `transfers` sets the size of a random workload. */
  readonly calls?: readonly Call[] | undefined;
  readonly transfers?: number | undefined;
  /** The kinds that may strike. All, unless given. */
  readonly faults?: readonly FaultKind[] | undefined;
  /** The properties that count. All, unless given. */
  readonly properties?: readonly Property[] | undefined;
  /** Keep the moves of a run that passes, too. */
  readonly keepMoves?: boolean | undefined;
}

export interface Simulation {
  readonly ok: boolean;
  /** One for each broken property, the most telling first. */
  readonly failures: readonly Failure[];
  readonly events: number;
  readonly simulatedMs: number;
  readonly traceHash: string;
  readonly reached: Reached;
  /** As the run left it. */
  readonly world: World;
}

/**
 * Makes one run: requests and faults for a while, and then no faults, until everything has settled. The same seed gives
 * the same run.
 */
export function simulate(program: Program, options: SimulationOptions): Simulation {
  const { seed, network = simulatedNetwork, faults = faultKinds, transfers = defaultTransfers } = options;
  const random = new Random(seed);
  const calls = options.calls ?? randomCalls(random, network, transfers);
  const coldStart = random.chance(0.2) && !options.calls;
  const secondWorkers = faults.includes('second-worker') && random.chance(0.25) ? nodesOf(network) : [];
  const world = startWorld(program, { network, coldStart, secondWorkers });
  world.moves = options.keepMoves ? [] : null;
  const randomFaults = new RandomFaults(random, faults);
  const scheduler = new Scheduler(world, randomFaults);
  const coverage = new Coverage(world);
  const hash = new TraceHash(() => scheduler.nowMs);
  world.observers.push(coverage, hash);

  let atMs = 0;
  for (let first = 0; first === 0 || first < calls.length; first += callsPerBurst) {
    const fromMs = atMs;
    const longestGapMs = random.pick([2, 20, 100, 400]);
    for (const call of calls.slice(first, first + callsPerBurst)) {
      scheduler.call(call, atMs);
      atMs += random.chance(0.3) ? 0 : random.between(0, longestGapMs);
    }
    randomFaults.addBurst(scheduler, fromMs, atMs + 20);
  }
  scheduler.runFor(atMs + random.pick([20, 300, 3_000]));
  randomFaults.calm();
  finish(scheduler);

  const failures = failuresOf(world, options.properties);
  // Keeping the moves costs memory, so only a run that has failed is repeated to get them.
  if (failures.length > 0 && !options.keepMoves) return simulate(program, { ...options, keepMoves: true });
  const { events, nowMs: simulatedMs } = scheduler;
  return {
    ok: failures.length === 0,
    failures,
    events,
    simulatedMs,
    traceHash: hash.digest,
    reached: { ...coverage.reached, pause: randomFaults.pauses },
    world,
  };
}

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
  /** The requests, made in this order at random times. If left out, `transfers` sets the size of a random workload. */
  readonly calls?: readonly Call[] | undefined;
  readonly transfers?: number | undefined;
  /** The kinds of fault to inject. The default is every kind except `restore`. */
  readonly faults?: readonly FaultKind[] | undefined;
  /** The guarantees to check. The default is all of them. */
  readonly properties?: readonly Property[] | undefined;
  /** Record the run's actions even if it passes. Those of a failed run are always recorded. */
  readonly keepMoves?: boolean | undefined;
}

export interface Simulation {
  readonly ok: boolean;
  /** One failure for each broken guarantee, the most informative first. */
  readonly failures: readonly Failure[];
  readonly events: number;
  readonly simulatedMs: number;
  readonly traceHash: string;
  readonly reached: Reached;
  /** The simulated network, in the state in which the run ended. */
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
  // Recording every action costs memory, so a run is repeated with recording on only after it has failed.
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

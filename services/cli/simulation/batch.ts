import type { NetworkDefinition } from '../../../shared/model/network.ts';
import { type Milestone, nothingReached, type Reached } from '../../../shared/sim/coverage.ts';
import type { FaultKind } from '../../../shared/sim/random-faults.ts';
import { simulate } from '../../../shared/sim/simulate.ts';
import type { Program } from '../../../shared/sim/world.ts';

/** What all the runs of one command share. */
export interface RunSettings {
  readonly transfers: number;
  readonly network?: NetworkDefinition | undefined;
  readonly faults?: readonly FaultKind[] | undefined;
  readonly handlers?: string | undefined;
}

export interface Batch {
  readonly settings: RunSettings;
  readonly firstSeed: number;
  readonly runs: number;
}

/** The totals of several simulated runs. The order in which runs are added does not change the sums. */
export class SeedTally {
  runs = 0;
  events = 0;
  simulatedMs = 0;
  /** The sum of the runs' hashes, modulo 2^64. */
  hash = 0n;
  readonly failedSeeds: number[] = [];
  readonly reached: Reached = nothingReached();

  add(other: Omit<SeedTally, 'add'>): void {
    this.runs += other.runs;
    this.events += other.events;
    this.simulatedMs += other.simulatedMs;
    this.hash = BigInt.asUintN(64, this.hash + other.hash);
    this.failedSeeds.push(...other.failedSeeds);
    for (const name of Object.keys(this.reached) as Milestone[]) this.reached[name] += other.reached[name];
  }
}

export function runBatch(program: Program, { settings, firstSeed, runs }: Batch): SeedTally {
  const tally = new SeedTally();
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const { ok, events, simulatedMs, traceHash, reached } = simulate(program, { ...settings, seed });
    tally.add({ runs: 1, events, simulatedMs, hash: BigInt(`0x${traceHash}`), failedSeeds: ok ? [] : [seed], reached });
  }
  return tally;
}

import type { NetworkDefinition } from '../../../shared/model/network.ts';
import { explore } from '../../../shared/sim/explore.ts';
import type { Program } from '../../../shared/sim/program.ts';
import { allProperties } from '../../../shared/sim/properties.ts';
import { Random } from '../../../shared/sim/random.ts';
import { type Failure, failuresOf, finish, startWorld } from '../../../shared/sim/replay.ts';
import { Scheduler } from '../../../shared/sim/scheduler.ts';
import { simulate } from '../../../shared/sim/simulate.ts';
import { labLimits } from '../lab-limits.ts';
import { narrowedTo } from '../lab-network.ts';
import type { Criterion } from '../rubrics/criterion.ts';

export type Finding =
  | { readonly type: 'none'; readonly states: number; readonly runs: number }
  | { readonly type: 'failure'; readonly failure: Failure }
  /** Not about money, so there is no trace to show. */
  | { readonly type: 'complaint'; readonly complaint: string };

const builtInSeeds = Array.from({ length: 12 }, (_, index) => index + 1);

/** Looks for a run in which the program fails the criterion: the short ways first. */
export function search(
  program: Program,
  network: NetworkDefinition,
  criterion: Criterion,
  seeds: readonly number[],
): Finding {
  const { ignores = [], stories = [], explorations = [], storms } = criterion;
  const properties = allProperties.filter((property) => !ignores.includes(property));
  let states = 0;
  let runs = 0;

  for (const story of stories) {
    const world = startWorld(program, { network });
    world.moves = [];
    const scheduler = new Scheduler(world);
    const complaints: string[] = [];
    story(scheduler, (complaint) => complaints.push(complaint));
    finish(scheduler);
    const finding = mostTelling(failuresOf(world, properties));
    if (finding) return finding;
    if (complaints[0]) return { type: 'complaint', complaint: complaints[0] };
    runs++;
  }

  for (const exploration of explorations) {
    const result = explore(program, {
      maxStates: labLimits.statesPerExploration,
      encoreStates: labLimits.statesAfterFailure,
      ...exploration,
      network: narrowedTo(exploration.calls, network),
      properties,
    });
    const finding = mostTelling(result.failures);
    if (finding) return finding;
    states += result.states;
  }

  if (!storms) return { type: 'none', states, runs };
  for (const seed of [...builtInSeeds, ...seeds]) {
    const random = new Random(seed);
    const calls = storms.calls(() => BigInt(random.between(1, 120) * 50));
    const finding = mostTelling(
      simulate(program, { seed, network, calls, faults: storms.faults, properties }).failures,
    );
    if (finding) return finding;
    runs++;
  }
  return { type: 'none', states, runs };
}

/** An exception comes first: whatever else went wrong is likely to have followed from it. */
function mostTelling(failures: readonly Failure[]): Finding | undefined {
  const failure = failures.find(({ violation }) => violation.property === 'no-errors') ?? failures[0];
  return failure && { type: 'failure', failure };
}

import { explore } from '../../../shared/sim/explore.ts';
import type { Program } from '../../../shared/sim/program.ts';
import { allProperties, type Property } from '../../../shared/sim/properties.ts';
import { type Failure, failuresOf, finish, startWorld } from '../../../shared/sim/replay.ts';
import { Scheduler } from '../../../shared/sim/scheduler.ts';
import { simulate } from '../../../shared/sim/simulate.ts';
import { labLimits } from '../lab-limits.ts';
import type { Rubric, Story, Trial } from '../rubrics/rubric.ts';
import { type Style, Work } from '../rubrics/work.ts';
import { narrowedTo } from './simplify.ts';

export type Finding =
  | { readonly type: 'none'; readonly states: number; readonly runs: number }
  | { readonly type: 'failure'; readonly failure: Failure }
  /** Not about money, so there is no trace to show. */
  | { readonly type: 'complaint'; readonly complaint: string };

/**
 * These can be broken on the way to an end that is right for every customer. The first check decides whether the others count, so it
 * leaves them to the last, which repeats its trials.
 */
const momentary: readonly Property[] = ['conservation', 'status', 'funds', 'holding', 'offline-limit'];

/** The properties that a check applies. */
export function propertiesOf({ unpromised = [] }: Rubric, index: number): Property[] {
  return allProperties.filter((name) => !unpromised.includes(name) && !(index === 0 && momentary.includes(name)));
}

/** Looks for a run in which the program fails one check: first in the handout's own example, then in generated work. */
export function search(program: Program, rubric: Rubric, index: number, extraSeeds: readonly number[]): Finding {
  const { criteria, withAtms = false } = rubric;
  const isLast = index === criteria.length - 1;
  const own = criteria[index]?.trials ?? [];
  const trials = isLast ? [...criteria.slice(0, -1).flatMap(({ trials }) => trials.filter(isQuick)), ...own] : own;
  const properties = propertiesOf(rubric, index);
  const total = { type: 'none' as const, states: 0, runs: 0 };

  for (let round = 0; trials.some(({ runs }) => round < runs + extraSeeds.length); round++) {
    for (const [at, trial] of trials.entries()) {
      // Each trial takes its own share of the extra seeds, so that twenty cost at most twice the built-in ones.
      const extra = round - trial.runs;
      if (extra >= Math.min(extraSeeds.length, 2 * trial.runs)) continue;
      const isExtra = extra >= 0;
      // The upper bits keep the runs of different trials apart.
      const place = 2 * (index * 1_000 + at) + Number(isExtra);
      const seed = place * 2 ** 32 + (isExtra ? (extraSeeds[(at + extra) % extraSeeds.length] as number) : round);
      const style: Style = isLast ? 'strange' : round === 0 ? 'plain' : 'varied';
      const finding = run(program, trial, () => new Work(seed, style, withAtms), properties);
      if (finding.type !== 'none') return finding;
      total.states += finding.states;
      total.runs += finding.runs;
    }
  }
  return total;
}

/** What is made only once is long, and has little to do with names and amounts. */
function isQuick({ runs }: Trial): boolean {
  return runs > 1;
}

const passedRun: Finding = { type: 'none', states: 0, runs: 1 };

function run(program: Program, trial: Trial, newWork: () => Work, properties: readonly Property[]): Finding {
  if (trial.type === 'story')
    return smallestFailure(trial.size, (size) => play(program, trial, newWork(), size, properties));
  const work = newWork();
  const { seed, network } = work;
  if (trial.type === 'storm') {
    const { failures } = simulate(program, {
      seed,
      network,
      calls: trial.calls(work),
      faults: trial.faults,
      properties,
    });
    return mostTelling(failures) ?? passedRun;
  }
  const plan = trial.plan(work);
  const { failures, states } = explore(program, {
    ...plan,
    // Each bank that no call concerns would multiply the states.
    network: narrowedTo(plan.calls, network),
    maxStates: labLimits.statesPerExploration,
    encoreStates: labLimits.statesAfterFailure,
    properties,
  });
  return mostTelling(failures) ?? { type: 'none', states, runs: 0 };
}

function play(program: Program, story: Story, work: Work, size: number, properties: readonly Property[]): Finding {
  const world = startWorld(program, { network: work.network });
  world.moves = [];
  const scheduler = new Scheduler(world);
  let finding = passedRun;
  story.play(scheduler, work, size, (complaint) => {
    finding = { type: 'complaint', complaint };
  });
  finish(scheduler);
  return mostTelling(failuresOf(world, properties)) ?? finding;
}

/** Small sizes go first, since a long run that fails can cost many times what one that passes does. */
function smallestFailure(most: number, playAt: (size: number) => Finding): Finding {
  let passes = 0;
  let fails = most;
  let finding: Finding = passedRun;
  for (const size of most > 100 ? [Math.ceil(most / 8), most] : [most]) {
    fails = size;
    finding = playAt(size);
    if (finding.type !== 'none') break;
    passes = size;
  }
  while (finding.type !== 'none' && fails - passes > 1) {
    const size = Math.min(2 * passes + 1, (passes + fails) >> 1);
    const smaller = playAt(size);
    if (smaller.type === 'none') passes = size;
    else [fails, finding] = [size, smaller];
  }
  return finding;
}

/** An exception comes first: whatever else went wrong is likely to have followed from it. */
function mostTelling(failures: readonly Failure[]): Finding | undefined {
  const failure = failures.find(({ violation }) => violation.property === 'no-errors') ?? failures[0];
  return failure && { type: 'failure', failure };
}

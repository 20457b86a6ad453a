import { allProperties, type Property } from '../../../../shared/model/guarantees.ts';
import { explore } from '../../../../shared/sim/explorer/explore.ts';
import { type Failure, failuresOf, finish, startWorld } from '../../../../shared/sim/replay.ts';
import { Scheduler } from '../../../../shared/sim/scheduler.ts';
import { simulate } from '../../../../shared/sim/simulate.ts';
import type { Program } from '../../../../shared/sim/world.ts';
import { labLimits } from '../../lab-limits.ts';
import type { AimedFaults, Rubric, Trial } from '../trials/rubric.ts';
import { type Style, Work } from '../trials/work.ts';
import { narrowedTo } from './simplify.ts';

export type Finding =
  | { readonly type: 'none'; readonly states: number; readonly runs: number }
  | { readonly type: 'failure'; readonly failure: Failure }
  /** Not about money, so there is no trace to show. */
  | { readonly type: 'complaint'; readonly complaint: string };

/**
 * These guarantees can be broken for a moment in a run that ends rightly. The first check decides whether the others
 * count at all, so it does not apply them. The last check does.
 */
const momentary: readonly Property[] = ['conservation', 'status', 'funds', 'holding', 'offline-limit'];

/** The properties that a check applies. */
export function propertiesOf({ unpromised = [] }: Rubric, index: number): Property[] {
  return allProperties.filter((name) => !unpromised.includes(name) && !(index === 0 && momentary.includes(name)));
}

/** Looks for a run in which the program fails one check. */
export function search(program: Program, rubric: Rubric, index: number, extraSeeds: readonly number[]): Finding {
  const properties = propertiesOf(rubric, index);
  const total = { type: 'none' as const, states: 0, runs: 0 };
  for (const { trial, seed, style } of runsOf(rubric, index, extraSeeds)) {
    const finding = run(program, trial, () => new Work(seed, style, rubric.withAtms ?? false), properties);
    if (finding.type !== 'none') return finding;
    total.states += finding.states;
    total.runs += finding.runs;
  }
  return total;
}

/** In the order in which they are made: the handout's own example, then generated work, and the long runs last. */
function runsOf(
  { criteria }: Rubric,
  index: number,
  extraSeeds: readonly number[],
): { trial: Trial; seed: number; style: Style }[] {
  const isLast = index === criteria.length - 1;
  // The last check repeats the trials of the earlier ones with unusual names and amounts. Trials that run only once are
  // left out, because they are slow.
  const repeated = isLast ? criteria.slice(0, -1).flatMap(({ trials }) => trials.filter(({ runs }) => runs > 1)) : [];
  const runs = [...repeated, ...(criteria[index]?.trials ?? [])].flatMap((trial, at) => {
    // The instructor's seeds are divided among the trials, so that adding twenty does not multiply the grading time.
    const share = extraSeeds
      .slice(0, trial.runs)
      .map((_, turn) => extraSeeds[(at + turn) % extraSeeds.length] as number);
    // The upper bits keep trials apart, and extra seeds from built-in ones.
    const base = (index * 1_000 + at) * 2 ** 33;
    const seeds = [...Array(trial.runs).keys(), ...share.map((seed) => 2 ** 32 + seed)];
    return seeds.map((seed, round) => {
      const style: Style = isLast ? 'strange' : round === 0 ? 'plain' : 'varied';
      return { trial, seed: base + seed, style, round };
    });
  });
  return runs.sort((one, other) => Number(isLong(one.trial)) - Number(isLong(other.trial)) || one.round - other.round);
}

function isLong(trial: Trial): boolean {
  return trial.type === 'aimed' && trial.size > 100;
}

const passedRun: Finding = { type: 'none', states: 0, runs: 1 };

function run(program: Program, trial: Trial, newWork: () => Work, properties: readonly Property[]): Finding {
  if (trial.type === 'aimed')
    return smallestFailure(trial, (size) => play(program, trial, newWork(), size, properties));
  const work = newWork();
  const { seed, network } = work;
  if (trial.type === 'random') {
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
    // Banks that no request uses are left out, since each would multiply the number of states to explore.
    network: narrowedTo(plan.calls, network),
    maxStates: labLimits.statesPerExploration,
    encoreStates: labLimits.statesAfterFailure,
    properties,
  });
  return mostTelling(failures) ?? { type: 'none', states, runs: 0 };
}

function play(
  program: Program,
  aimedFaults: AimedFaults,
  work: Work,
  size: number,
  properties: readonly Property[],
): Finding {
  const world = startWorld(program, { network: work.network });
  world.moves = [];
  const scheduler = new Scheduler(world);
  let finding = passedRun;
  aimedFaults.play(scheduler, work, size, (complaint) => {
    finding = { type: 'complaint', complaint };
  });
  finish(scheduler);
  return mostTelling(failuresOf(world, properties)) ?? finding;
}

/** Small sizes go first, since a long run that fails can cost many times what one that passes does. */
function smallestFailure(aimedFaults: AimedFaults, playAt: (size: number) => Finding): Finding {
  const most = aimedFaults.size;
  let passes = 0;
  let fails = most;
  let finding: Finding = passedRun;
  for (const size of isLong(aimedFaults) ? [Math.ceil(most / 8), most] : [most]) {
    fails = size;
    finding = playAt(size);
    if (finding.type !== 'none') break;
    passes = size;
  }
  for (let effort = labLimits.sizeEffort; finding.type !== 'none' && fails - passes > 1; ) {
    const size = Math.min(2 * passes + 1, (passes + fails) >> 1);
    effort -= size;
    if (effort < 0) break;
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

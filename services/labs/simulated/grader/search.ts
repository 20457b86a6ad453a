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

/** A trial with this many runs is finished after a failure, since its shortest failure is far easier to read. */
const manyRuns = 30;

export function promisedBy({ unpromised = [] }: Rubric): Property[] {
  return allProperties.filter((name) => !unpromised.includes(name));
}

/**
 * The guarantees that count in one check's runs. One that the check is not about is left to a later check that is, and
 * is overlooked after an earlier failure, which is its likely cause.
 */
function countedIn(rubric: Rubric, index: number, hasFailed: boolean): Property[] {
  const [{ about } = {}, ...later] = rubric.criteria.slice(index);
  return promisedBy(rubric).filter((name) => {
    if (!about) return index > 0 || !momentary.includes(name);
    if (name === 'no-errors' || about.includes(name)) return true;
    return index > 0 && !hasFailed && !later.some((criterion) => criterion.about?.includes(name));
  });
}

/** Looks for a run in which the program fails one check. `failed` holds the earlier checks that it has failed. */
export function search(
  program: Program,
  rubric: Rubric,
  index: number,
  extraSeeds: readonly number[],
  failed: readonly number[],
): Finding {
  const total = { type: 'none' as const, states: 0, runs: 0 };
  const hasFailed = failed.length > 0;
  let found: { trial: Trial; failure: Failure } | undefined;
  for (const { trial, seed, style, owner } of runsOf(rubric, index, extraSeeds)) {
    // A mistake that has cost its own check's points is not charged again, in a run that mixes its rule with others.
    const isMixed = owner === rubric.criteria.length - 1 || rubric.criteria[owner]?.combined?.includes(trial);
    if (failed.includes(owner) || (hasFailed && isMixed)) continue;
    if (found && found.trial !== trial) continue;
    const charged = owner === index ? [] : failed.flatMap((at) => rubric.criteria[at]?.about ?? []);
    const properties = countedIn(rubric, hasFailed ? owner : index, hasFailed).filter((one) => !charged.includes(one));
    const finding = run(program, trial, () => new Work(seed, style, rubric.withAtms ?? false), properties);
    if (finding.type === 'none') {
      total.states += finding.states;
      total.runs += finding.runs;
    } else if (finding.type === 'complaint' || trial.runs < manyRuns) {
      return finding;
    } else if (!found || finding.failure.script.moves.length < found.failure.script.moves.length) {
      found = { trial, failure: finding.failure };
    }
  }
  return found ? { type: 'failure', failure: found.failure } : total;
}

/** In the order in which they are made: the handout's own example, then generated work, and the long runs last. */
function runsOf(
  { criteria }: Rubric,
  index: number,
  extraSeeds: readonly number[],
): { trial: Trial; seed: number; style: Style; owner: number }[] {
  const isLast = index === criteria.length - 1;
  // The last check repeats the trials of the earlier ones with unusual names and amounts. Trials that run only once are
  // left out, because they are slow.
  const owned = criteria.flatMap(({ trials, combined = [] }, owner) => {
    const chosen = owner === index ? [...trials, ...combined] : trials.filter(({ runs }) => isLast && runs > 1);
    return chosen.map((trial) => ({ trial, owner }));
  });
  const runs = owned.flatMap(({ trial, owner }, at) => {
    // The instructor's seeds are divided among the trials, so that adding twenty does not multiply the grading time.
    const share = extraSeeds
      .slice(0, trial.runs)
      .map((_, turn) => extraSeeds[(at + turn) % extraSeeds.length] as number);
    // The upper bits keep trials apart, and extra seeds from built-in ones.
    const base = (index * 1_000 + at) * 2 ** 33;
    const seeds = [...Array(trial.runs).keys(), ...share.map((seed) => 2 ** 32 + seed)];
    return seeds.map((seed, round) => {
      const style: Style = isLast ? 'strange' : round === 0 ? 'plain' : 'varied';
      return { trial, seed: base + seed, style, round, owner };
    });
  });
  // A failure under random faults is harder to shorten, so in each round those runs come last.
  const rank = ({ trial, round }: (typeof runs)[number]): number =>
    (isLong(trial) ? 1_000 : 0) + 2 * round + Number(trial.type === 'random');
  return runs.sort((one, other) => rank(one) - rank(other));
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

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Comparison } from '../compare/comparison.ts';
import { unmetExpectation } from '../compare/expectations.ts';
import { refusalsTable, type TableContents } from '../compare/snapshot.ts';
import { CommandRefusal } from '../fixture/commands.ts';
import type { Stage } from '../fixture/fixture.ts';
import { batchesOf, burstSize, type Point } from '../run/injection-point.ts';
import type { Step } from '../run/journal.ts';
import { timeoutOf } from '../run/run-end.ts';
import type { Judge, Mismatch, Recording, RunPlan } from '../run/run-plan.ts';
import { Rhythm } from '../run/step-profile.ts';
import { producerName } from '../run/worker-processes.ts';
import { type CountedStep, countSteps } from './trials.ts';

/** The worker fails with no fault at all, so there is nothing to crash-test. */
export class CleanRunFailure extends CommandRefusal {
  /** The same failure, without the guess that a request answered with a 4xx caused it. */
  readonly observed: CommandRefusal;

  constructor(reason: string, output: readonly string[], observed = reason) {
    super(reason, output);
    this.observed = new CommandRefusal(observed, output);
  }
}

export type Play = (plan: RunPlan) => Promise<Recording>;

/** Long enough to see most pollers ask twice. */
const lingerMs = 300;
const noChange = 'the work changes nothing';

/** What runs with no faults do: their steps, and the ends that are right. */
export class Baseline {
  readonly rhythm: Rhythm;
  readonly comparison: Comparison;
  /** Those that both clean runs took. */
  readonly steps: readonly CountedStep[];
  /** Lasting effects that the second clean run put in other words, so that no fault can be aimed at them. */
  readonly unnamed: readonly Step[];
  readonly #stage: Stage;
  readonly #play: Play;
  readonly #clean: Recording;
  readonly #orders = new Map<string, Promise<Recording>>();
  /** The ends of clean runs in other orders. */
  readonly #otherEnds: TableContents[] = [];

  private constructor(stage: Stage, play: Play, clean: Recording, second: Recording, rhythm: Rhythm) {
    this.#stage = stage;
    this.#play = play;
    this.#clean = clean;
    this.rhythm = rhythm;
    this.comparison = new Comparison(clean.ending, clean.initial);
    this.comparison.learn(second.ending);
    const inSecond = new Set(countSteps(second.steps, rhythm).map(({ name, count }) => `${name} ${count}`));
    this.steps = countSteps(clean.steps, rhythm).filter(({ name, count }) => inSecond.has(`${name} ${count}`));
    this.unnamed = this.#ownEffectsOf(clean).filter(({ name }) => !inSecond.has(`${name} 1`));
  }

  /** The first run goes alone, since a worker that ignores the proxies may be at work on a real database. */
  static async scout(stage: Stage, play: Play, lingers = (stillMs: number) => stillMs < lingerMs): Promise<Recording> {
    const recording = await play({ ...cleanPlan(stage, new Rhythm()), lingers });
    const { peers, lastWords } = recording;
    const unused = Object.entries(stage.test.databases).find(([name, setup]) => setup.length > 0 && !peers.has(name));
    if (unused && !stage.test.mayLeaveDatabasesUnused && !recording.unfinished && !recording.failedJob) {
      throw new CleanRunFailure(
        `Nobody connected to ${unused[0]}. The worker may be using a database of its own, so nothing more was run.`,
        lastWords,
      );
    }
    return mustPass(recording);
  }

  static async after(scout: Recording, stage: Stage, play: Play): Promise<Baseline> {
    const learnt = new Rhythm(scout.steps, scout.restAtMs);
    const plan = cleanPlan(stage, learnt);
    // The scout did not know to wait for pollers, so its work may have overlapped.
    const [clean, shifted] = await Promise.all([
      learnt.pollsForWork.size > 0 ? play(plan).then(mustPass) : scout,
      play({ ...plan, shiftsSequences: true, hasty: true }),
    ]);
    // Work may name a row by the id that it is going to get.
    const canShift = !failureOf(shifted) && isDeepStrictEqual(outlineOf(shifted, learnt), outlineOf(clean, learnt));
    const second = canShift ? shifted : mustPass(await play(plan));
    const rhythm = new Rhythm(clean.steps, clean.restAtMs, learnt);
    const baseline = new Baseline(stage, play, clean, second, rhythm);
    if (!canShift) baseline.comparison.leaveOutSerials();
    baseline.comparison.allowRepeatsIn((table) => baseline.#isQueue(table));
    baseline.#mustSeeWork();
    return baseline;
  }

  readonly judge: Judge = async (state, _initial, end) => {
    const { expect } = this.#stage.test;
    return expect ? unmetExpectation(expect, end) : this.#mismatch(state);
  };

  /** Whether a clean run that was watched for longer did more, as when a relay polls slowly. */
  isCutShortBeside({ ending }: Recording): boolean {
    const sizesOf = (snapshot: TableContents): unknown =>
      [...snapshot].filter(([, { kind }]) => kind !== 'key').map(([name, { rows }]) => [name, rows.length]);
    return !isDeepStrictEqual(sizesOf(ending), sizesOf(this.#clean.ending)) || this.#mismatch(ending) !== undefined;
  }

  /** A run's mismatch, if it stands once the work has been run with no faults in the orders that it may have taken. */
  async explain(recording: Recording): Promise<Mismatch | undefined> {
    if (!recording.mismatch || this.#stage.test.expect) return recording.mismatch;
    const orders = ordersNear(recording.points, this.#stage.test.work.length);
    if (this.#mismatch(recording.ending)) await Promise.all(orders.map((order) => this.#inOrder(order)));
    const mismatch = this.#mismatch(recording.ending);
    // Two items of several transactions each can rightly interleave, which no order of whole items gives.
    const overlaps = recording.points.some(({ way }) => way === 'next' || way === 'previous' || way === 'burst');
    const canInterleave = overlaps && this.#ownEffectsOf(this.#clean).length > this.#stage.test.work.length;
    return canInterleave && !this.comparison.blindToOrder(this.#otherEnds).mismatch(recording.ending)
      ? undefined
      : mismatch;
  }

  get dependsOnOrder(): boolean {
    return this.#otherEnds.some((end) => this.comparison.mismatch(end));
  }

  /** One more clean run, for values that two runs shared only because they began in the same second. */
  async learnAgain(): Promise<void> {
    if (this.#stage.test.expect) return;
    await sleep(Math.max(0, this.#clean.restAtMs + 1_000 - performance.now()));
    this.comparison.learn(mustPass(await this.#play(cleanPlan(this.#stage, this.rhythm))).ending);
    this.#mustSeeWork();
  }

  #mismatch(state: TableContents): Mismatch | undefined {
    const mismatch = this.comparison.mismatch(state);
    return mismatch && this.#otherEnds.every((end) => this.comparison.mismatch(state, end)) ? mismatch : undefined;
  }

  #inOrder(order: readonly number[]): Promise<Recording> {
    const play = async (): Promise<Recording> => {
      const recording = await this.#play({
        ...cleanPlan(this.#stage, this.rhythm),
        batches: order.map((item) => [item]),
        judge: async () => undefined,
      });
      if (!recording.unfinished && !this.#dropsWork(recording)) this.#otherEnds.push(recording.ending);
      return recording;
    };
    const recording = this.#orders.get(order.join()) ?? play();
    this.#orders.set(order.join(), recording);
    return recording;
  }

  /** Another order may rightly end otherwise, but not by taking an item for done and doing nothing with it. */
  #dropsWork(other: Recording): boolean {
    const measure = (recording: Recording): { items: number; effects: number } => {
      const own = this.#ownEffectsOf(recording);
      const refused = recording.ending.get(refusalsTable)?.rows.length ?? 0;
      return { items: new Set(own.map(({ item }) => item)).size + refused, effects: own.length };
    };
    const [here, there] = [measure(this.#clean), measure(other)];
    return there.items < here.items && there.effects < here.effects && !other.failedJob;
  }

  #ownEffectsOf({ steps }: Recording): Step[] {
    return steps.filter((step) => step.durable && step.role === 'own' && step.item >= 0 && this.rhythm.isStep(step));
  }

  /** The producer writes to it, and a worker polls it. */
  #isQueue(table: string): boolean {
    const name = table.replace(/.*\./, '').toLowerCase();
    const naming = this.#clean.steps.filter(({ gist }) => gist.split(/\W+/).includes(name));
    return (
      naming.some(({ worker }) => worker === producerName) &&
      naming.some((step) => this.rhythm.pollsForWork.has(step.name))
    );
  }

  #mustSeeWork(): void {
    if (!this.steps.some(({ durable }) => durable)) {
      throw new CleanRunFailure(
        'No step that changes the data came in both clean runs, so there is nowhere to put a fault.',
        [],
      );
    }
    if (this.#stage.test.expect || this.comparison.changed.length > 0) return;
    const reason = `All that the work changes differs from one clean run to the next: ${this.comparison.leftOut.join(', ')}. Say what must hold with expect.`;
    throw new CleanRunFailure(reason, []);
  }
}

function cleanPlan({ test }: Stage, rhythm: Rhythm): RunPlan {
  const judge: Judge = async (state, initial, end) => {
    const unmet = test.expect && (await unmetExpectation(test.expect, end));
    const changed = new Comparison(state, initial).changed.some((name) => name !== refusalsTable);
    return unmet ?? (changed ? undefined : { summary: noChange, rows: [], twice: false });
  };
  const waitMs = Math.min(2 * (lingerMs + rhythm.gapMs), timeoutOf(test));
  return {
    points: [],
    batches: batchesOf(test.work.length),
    rhythm,
    judge,
    lingers: (stillMs, owesEffects) => stillMs < (owesEffects ? waitMs : 100),
  };
}

function failureOf(
  { unfinished, mismatch, failedJob, failedOnPurpose, ending }: Recording,
  blamesRefusals = true,
): string | undefined {
  const refusal = blamesRefusals ? ending.get(refusalsTable)?.rows[0] : undefined;
  const cause = failedJob ?? (refusal && `request ${refusal.request} is answered with ${refusal.status}`);
  if (mismatch && !unfinished) return cause ? `${mismatch.summary}: ${cause}` : mismatch.summary;
  return unfinished ?? (failedOnPurpose ? undefined : failedJob);
}

function mustPass(recording: Recording): Recording {
  const failure = failureOf(recording);
  const sentence = (what: string | undefined): string => `With no fault at all, ${what}.`;
  if (failure) throw new CleanRunFailure(sentence(failure), recording.lastWords, sentence(failureOf(recording, false)));
  return recording;
}

/** What a run did, whatever the values. */
function outlineOf({ steps, ending }: Recording, rhythm: Rhythm): unknown {
  const done = steps.filter((step) => step.role === 'own' && step.found && step.item >= 0 && rhythm.isStep(step));
  return [done.map(({ name }) => name).sort(), [...ending.values()].map(({ rows }) => rows.length).sort()];
}

/** A fault can swap the item in hand with its neighbours, as can the fault that is a change of order. */
function ordersNear(points: readonly Point[], items: number): number[][] {
  const given = batchesOf(items).flat();
  const permutations = (list: number[]): number[][] =>
    list.length < 2
      ? [list]
      : list.flatMap((first, index) => permutations(list.toSpliced(index, 1)).map((rest) => [first, ...rest]));
  const orders = points.flatMap((point) => {
    if (point.fault === 'reorder') return [batchesOf(items, point).flat()];
    if (point.fault === 'duplicate') return [[...given.toSpliced(point.item, 1), point.item]];
    const start = Math.max(0, Math.min(point.item, items - burstSize));
    return permutations(given.slice(start, start + burstSize)).map((part) =>
      given.toSpliced(start, part.length, ...part),
    );
  });
  return orders.filter((order) => order.join() !== given.join());
}

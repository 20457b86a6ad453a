import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Comparison } from '../compare/comparison.ts';
import { unmetExpectation } from '../compare/expectations.ts';
import { type DataSnapshot, refusalsTable } from '../compare/snapshot.ts';
import { CommandError } from '../fixture/commands.ts';
import type { Fixture } from '../fixture/fixture.ts';
import { batchesOf, burstSize, type InjectionPoint } from '../run/injection-point.ts';
import { timeoutOf } from '../run/run-end.ts';
import type { Judge, Mismatch, RunPlan, RunRecord } from '../run/run-plan.ts';
import type { Step } from '../run/step-profile.ts';
import { StepProfile } from '../run/step-profile.ts';
import { producerName } from '../run/worker-processes.ts';
import { type CountedStep, countSteps } from './trials.ts';

/** The worker fails with no fault at all, so there is nothing to crash-test. */
export class CleanRunFailure extends CommandError {
  /** The same failure, without the guess that a request answered with a 4xx caused it. */
  readonly observed: CommandError;

  constructor(reason: string, output: readonly string[], observed = reason) {
    super(reason, output);
    this.observed = new CommandError(observed, output);
  }
}

export type Play = (plan: RunPlan) => Promise<RunRecord>;

/** Long enough to see most pollers ask twice. */
const watchCleanRunMs = 300;
const noChange = 'the work changes nothing';

/** What runs with no faults do: their steps, and the ends that are right. */
export class Baseline {
  readonly profile: StepProfile;
  readonly comparison: Comparison;
  /** Those that both clean runs took. */
  readonly steps: readonly CountedStep[];
  /** Lasting effects that the second clean run put in other words, so that no fault can be aimed at them. */
  readonly unnamed: readonly Step[];
  readonly #fixture: Fixture;
  readonly #play: Play;
  readonly #clean: RunRecord;
  readonly #orders = new Map<string, Promise<RunRecord>>();
  /** The ends of clean runs in other orders. */
  readonly #otherEnds: DataSnapshot[] = [];

  private constructor(fixture: Fixture, play: Play, clean: RunRecord, second: RunRecord, profile: StepProfile) {
    this.#fixture = fixture;
    this.#play = play;
    this.#clean = clean;
    this.profile = profile;
    this.comparison = new Comparison(clean.ending, clean.initial);
    this.comparison.learn(second.ending);
    const inSecond = new Set(countSteps(second.steps, profile).map(({ name, count }) => `${name} ${count}`));
    this.steps = countSteps(clean.steps, profile).filter(({ name, count }) => inSecond.has(`${name} ${count}`));
    this.unnamed = this.#ownEffectsOf(clean).filter(({ name }) => !inSecond.has(`${name} 1`));
  }

  /** The first run goes alone, since a worker that ignores the proxies may be at work on a real database. */
  static async firstRun(
    fixture: Fixture,
    play: Play,
    keepsWatching = (noProgressMs: number) => noProgressMs < watchCleanRunMs,
  ): Promise<RunRecord> {
    const record = await play({ ...cleanPlan(fixture, new StepProfile()), keepsWatching });
    const { peers, lastOutput } = record;
    const unused = Object.entries(fixture.test.databases).find(([name, setup]) => setup.length > 0 && !peers.has(name));
    if (unused && !fixture.test.mayLeaveDatabasesUnused && !record.unfinished && !record.failedJob) {
      throw new CleanRunFailure(
        `Nobody connected to ${unused[0]}. The worker may be using a database of its own, so nothing more was run.`,
        lastOutput,
      );
    }
    return mustPass(record);
  }

  static async after(firstRun: RunRecord, fixture: Fixture, play: Play): Promise<Baseline> {
    const learnt = new StepProfile(firstRun.steps, firstRun.restAtMs);
    const plan = cleanPlan(fixture, learnt);
    // The firstRun did not know to wait for pollers, so its work may have overlapped.
    const [clean, shifted] = await Promise.all([
      learnt.pollsForWork.size > 0 ? play(plan).then(mustPass) : firstRun,
      play({ ...plan, shiftsSequences: true, quick: true }),
    ]);
    // Work may name a row by the id that it is going to get.
    const canShift = !failureOf(shifted) && isDeepStrictEqual(outlineOf(shifted, learnt), outlineOf(clean, learnt));
    const second = canShift ? shifted : mustPass(await play(plan));
    const profile = new StepProfile(clean.steps, clean.restAtMs, learnt);
    const baseline = new Baseline(fixture, play, clean, second, profile);
    if (!canShift) baseline.comparison.leaveOutSerials();
    baseline.comparison.allowRepeatsIn((table) => baseline.#isQueue(table));
    baseline.#mustSeeWork();
    return baseline;
  }

  readonly judge: Judge = async (state, _initial, end) => {
    const { expect } = this.#fixture.test;
    return expect ? unmetExpectation(expect, end) : this.#mismatch(state);
  };

  /** Whether a clean run that was watched for longer did more, as when a relay polls slowly. */
  isCutShortBeside({ ending }: RunRecord): boolean {
    const sizesOf = (snapshot: DataSnapshot): unknown =>
      [...snapshot].filter(([, { kind }]) => kind !== 'key').map(([name, { rows }]) => [name, rows.length]);
    return !isDeepStrictEqual(sizesOf(ending), sizesOf(this.#clean.ending)) || this.#mismatch(ending) !== undefined;
  }

  /** A run's mismatch, if it stands once the work has been run with no faults in the orders that it may have taken. */
  async explain(record: RunRecord): Promise<Mismatch | undefined> {
    if (!record.mismatch || this.#fixture.test.expect) return record.mismatch;
    const orders = ordersNear(record.points, this.#fixture.test.work.length);
    if (this.#mismatch(record.ending)) await Promise.all(orders.map((order) => this.#inOrder(order)));
    const mismatch = this.#mismatch(record.ending);
    // Two items of several transactions each can rightly interleave, which no order of whole items gives.
    const overlaps = record.points.some(({ way }) => way === 'next' || way === 'previous' || way === 'burst');
    const canInterleave = overlaps && this.#ownEffectsOf(this.#clean).length > this.#fixture.test.work.length;
    return canInterleave && !this.comparison.blindToOrder(this.#otherEnds).mismatch(record.ending)
      ? undefined
      : mismatch;
  }

  get dependsOnOrder(): boolean {
    return this.#otherEnds.some((end) => this.comparison.mismatch(end));
  }

  /** One more clean run, for values that two runs shared only because they began in the same second. */
  async learnAgain(): Promise<void> {
    if (this.#fixture.test.expect) return;
    await sleep(Math.max(0, this.#clean.restAtMs + 1_000 - performance.now()));
    this.comparison.learn(mustPass(await this.#play(cleanPlan(this.#fixture, this.profile))).ending);
    this.#mustSeeWork();
  }

  #mismatch(state: DataSnapshot): Mismatch | undefined {
    const mismatch = this.comparison.mismatch(state);
    return mismatch && this.#otherEnds.every((end) => this.comparison.mismatch(state, end)) ? mismatch : undefined;
  }

  #inOrder(order: readonly number[]): Promise<RunRecord> {
    const play = async (): Promise<RunRecord> => {
      const record = await this.#play({
        ...cleanPlan(this.#fixture, this.profile),
        batches: order.map((item) => [item]),
        judge: async () => undefined,
      });
      if (!record.unfinished && !this.#dropsWork(record)) this.#otherEnds.push(record.ending);
      return record;
    };
    const record = this.#orders.get(order.join()) ?? play();
    this.#orders.set(order.join(), record);
    return record;
  }

  /** Another order may rightly end otherwise, but not by taking an item for done and doing nothing with it. */
  #dropsWork(other: RunRecord): boolean {
    const measure = (record: RunRecord): { items: number; effects: number } => {
      const own = this.#ownEffectsOf(record);
      const refused = record.ending.get(refusalsTable)?.rows.length ?? 0;
      return { items: new Set(own.map(({ item }) => item)).size + refused, effects: own.length };
    };
    const [here, there] = [measure(this.#clean), measure(other)];
    return there.items < here.items && there.effects < here.effects && !other.failedJob;
  }

  #ownEffectsOf({ steps }: RunRecord): Step[] {
    return steps.filter((step) => step.durable && step.role === 'own' && step.item >= 0 && this.profile.isStep(step));
  }

  /** The producer writes to it, and a worker polls it. */
  #isQueue(table: string): boolean {
    const name = table.replace(/.*\./, '').toLowerCase();
    const naming = this.#clean.steps.filter(({ normalized }) => normalized.split(/\W+/).includes(name));
    return (
      naming.some(({ worker }) => worker === producerName) &&
      naming.some((step) => this.profile.pollsForWork.has(step.name))
    );
  }

  #mustSeeWork(): void {
    if (!this.steps.some(({ durable }) => durable)) {
      throw new CleanRunFailure(
        'No step that changes the data came in both clean runs, so there is nowhere to put a fault.',
        [],
      );
    }
    if (this.#fixture.test.expect || this.comparison.changed.length > 0) return;
    const reason = `All that the work changes differs from one clean run to the next: ${this.comparison.leftOut.join(', ')}. Say what must hold with expect.`;
    throw new CleanRunFailure(reason, []);
  }
}

function cleanPlan({ test }: Fixture, profile: StepProfile): RunPlan {
  const judge: Judge = async (state, initial, end) => {
    const unmet = test.expect && (await unmetExpectation(test.expect, end));
    const changed = new Comparison(state, initial).changed.some((name) => name !== refusalsTable);
    return unmet ?? (changed ? undefined : { summary: noChange, rows: [], twice: false });
  };
  const waitMs = Math.min(2 * (watchCleanRunMs + profile.gapMs), timeoutOf(test));
  return {
    points: [],
    batches: batchesOf(test.work.length),
    profile,
    judge,
    keepsWatching: (noProgressMs, owesEffects) => noProgressMs < (owesEffects ? waitMs : 100),
  };
}

function failureOf(
  { unfinished, mismatch, failedJob, failedOnPurpose, ending }: RunRecord,
  blamesRefusals = true,
): string | undefined {
  const refusal = blamesRefusals ? ending.get(refusalsTable)?.rows[0] : undefined;
  const cause = failedJob ?? (refusal && `request ${refusal.request} is answered with ${refusal.status}`);
  if (mismatch && !unfinished) return cause ? `${mismatch.summary}: ${cause}` : mismatch.summary;
  return unfinished ?? (failedOnPurpose ? undefined : failedJob);
}

function mustPass(record: RunRecord): RunRecord {
  const failure = failureOf(record);
  const sentence = (what: string | undefined): string => `With no fault at all, ${what}.`;
  if (failure) throw new CleanRunFailure(sentence(failure), record.lastOutput, sentence(failureOf(record, false)));
  return record;
}

/** What a run did, whatever the values. */
function outlineOf({ steps, ending }: RunRecord, profile: StepProfile): unknown {
  const done = steps.filter((step) => step.role === 'own' && step.found && step.item >= 0 && profile.isStep(step));
  return [done.map(({ name }) => name).sort(), [...ending.values()].map(({ rows }) => rows.length).sort()];
}

/** A fault can swap the item in hand with its neighbours, as can the fault that is a change of order. */
function ordersNear(points: readonly InjectionPoint[], items: number): number[][] {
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

import { findsOwnWork, usesSend } from '../../definition/definition.ts';
import { type Mismatch, mismatchOf, reusedKeyIn } from '../compare/comparison.ts';
import { unmetExpectation } from '../compare/expectations.ts';
import { mismatchAfterOutage } from '../compare/outage.ts';
import { type DataSnapshot, refusalsTable } from '../compare/snapshot.ts';
import type { Fixture } from '../fixture/fixture.ts';
import { batchesOf, burstSize, type InjectionPoint, permutations } from '../run/injection-point.ts';
import { isStep } from '../run/journal.ts';
import type { Judge, RunRecord } from '../run/run-plan.ts';
import { mentions } from '../run/step-profile.ts';
import type { Baseline } from './baseline.ts';
import { cleanPlan, type Play } from './clean-runs.ts';
import { overtakesInListedOrder } from './doubts.ts';

/** Says whether a run with faults has ended well. It makes more clean runs where another end than the usual may be right. */
export class RunJudge {
  readonly #fixture: Fixture;
  readonly #baseline: Baseline;
  readonly #play: Play;
  /** Clean runs, by the items that they were given. */
  readonly #cleanRuns = new Map<string, Promise<RunRecord>>();
  /** The ends of clean runs in other orders. */
  readonly #otherEnds = new Set<DataSnapshot>();

  constructor(fixture: Fixture, baseline: Baseline, play: Play) {
    this.#fixture = fixture;
    this.#baseline = baseline;
    this.#play = play;
  }

  /** How the end of another order differs from that of the listed order, if any has been seen to. */
  get orderMismatch(): Mismatch | undefined {
    return [...this.#otherEnds].map((end) => this.#baseline.comparison.mismatch(end)).find(Boolean);
  }

  /** Judges the data while a run with these faults goes on, by what is known so far. */
  during(points: readonly InjectionPoint[]): Judge {
    const { expect } = this.#fixture.test;
    return async (state, _initial, end) => (expect ? unmetExpectation(expect, end) : this.#mismatch(state, points));
  }

  /** Whether a run that has passed its review ended as no clean run does, which only an outage allows. */
  leftItemUnfinished({ ending, points }: RunRecord): boolean {
    return !this.#fixture.test.expect && this.#mismatch(ending, points) !== undefined;
  }

  /**
   * Whether a worker that finds its own work went on to its other items only once an outage was over. That loses nothing,
   * and a worker that keeps its items in order must do it, so it is no failure.
   */
  heldUpOtherItems({ injected: [outage], entries }: RunRecord): boolean {
    if (!outage || !findsOwnWork(this.#fixture.test)) return false;
    const { name, text } = outage.at;
    const done = entries
      .slice(outage.entry)
      .filter(isStep)
      .filter((step) => step.name === name && step.durable);
    return done[0]?.text === text && done.some((step) => step.text !== text);
  }

  /** The same record, without a failure that more clean runs have shown to be none. */
  async review(record: RunRecord): Promise<RunRecord> {
    const { test } = this.#fixture;
    const { points, ending } = record;
    if (!(record.mismatch ?? record.unfinished) || reusedKeyIn(ending)) return record;
    this.#learnFailureCounters(record);
    const outage = record.injected.find(({ point }) => point.fault === 'outage');
    if (!outage && (test.expect || !record.mismatch)) return record;

    if (!test.expect && this.#mismatch(ending, points))
      await Promise.all(this.#ordersNear(points).map((order) => this.#learnEndOf(order)));
    const mismatch = test.expect ? record.mismatch : this.#mismatch(ending, points);
    if (outage) return this.#reviewOutage({ ...record, mismatch }, outage.at.item);
    const overlaps = points.some(({ way }) => /next|previous|burst/.test(way)) && !overtakesInListedOrder(points, test);
    return { ...record, mismatch: mismatch && overlaps ? this.#beyondInterleaving(ending, mismatch) : mismatch };
  }

  /**
   * Two items of several transactions each can rightly interleave, which no order of whole items gives. Then each table
   * must still end as it does in some order. Only where an item writes a table in several transactions are the values
   * that depend on the order overlooked.
   */
  #beyondInterleaving(actual: DataSnapshot, mismatch: Mismatch): Mismatch | undefined {
    const { comparison, clean } = this.#baseline;
    if (this.#baseline.effectsOf(clean).length <= this.#fixture.test.work.length) return mismatch;
    const ends = [...this.#otherEnds];
    const stillDiffer = new Set(comparison.mismatchOverlooking(actual, ends)?.differences.map(({ table }) => table));
    const isExplained = (table: string): boolean =>
      ends.some((end) => !comparison.differenceIn(table, actual, end)) ||
      (!stillDiffer.has(table) && this.#isWrittenInParts(table));
    return mismatchOf(mismatch.differences.filter(({ table }) => !isExplained(table)));
  }

  #isWrittenInParts(table: string): boolean {
    const { clean, profile } = this.#baseline;
    let [parts, isWritten] = [0, false];
    for (const step of clean.steps.filter((one) => one.item >= 0 && profile.isStep(one))) {
      isWritten ||= mentions(step, table) && !step.normalized.startsWith('select');
      if (step.durable && isWritten) [parts, isWritten] = [parts + 1, false];
    }
    return parts > this.#fixture.test.work.length;
  }

  async #reviewOutage(record: RunRecord, item: number): Promise<RunRecord> {
    const { test } = this.#fixture;
    const baseline = this.#baseline;
    if (!record.mismatch) return { ...record, unfinished: undefined };
    // With `expect`, nothing has yet had to be learnt about what is noise.
    if (test.expect && baseline.comparison.ends.length < 3) await baseline.learnAgain();
    if (!baseline.comparison.mismatch(record.ending)) return record;

    const others =
      findsOwnWork(test) || item < 0 ? undefined : await this.#cleanRunOf([...test.work.keys()].toSpliced(item, 1));
    const mismatch = mismatchAfterOutage(baseline.comparison, {
      actual: record.ending,
      ofOthers: others && !others.unfinished && !others.failedJob ? others.ending : undefined,
      // The tester cannot see which jobs have failed in a queue that only `send` knows.
      isReportedUnfinished:
        Boolean(record.unfinished ?? record.failedJob) || usesSend(test) || baseline.clean.steps.some(usesOtherQueue),
      isPolled: (table) => baseline.isPolled(table),
    });
    return { ...record, mismatch, unfinished: mismatch && record.unfinished };
  }

  /** A repeat of old work must change nothing, so for a duplicate no other order's end will do. Nor will it for a webhook. */
  #mismatch(state: DataSnapshot, points: readonly InjectionPoint[]): Mismatch | undefined {
    const { comparison } = this.#baseline;
    const mismatch = comparison.mismatch(state);
    const isStrict =
      points.some(({ fault }) => fault === 'duplicate') || overtakesInListedOrder(points, this.#fixture.test);
    const others = isStrict ? [] : [...this.#otherEnds];
    return mismatch && others.every((end) => comparison.mismatch(state, end)) ? mismatch : undefined;
  }

  /** A column that a worker moves on only after a failure counts its tries or puts off the next, whatever its name. */
  #learnFailureCounters({ steps }: RunRecord): void {
    const inClean = new Set(this.#baseline.clean.steps.flatMap(({ counters = [] }) => counters));
    const counters = steps.flatMap(({ counters = [] }) => counters).filter((counter) => !inClean.has(counter));
    if (counters.length > 0) this.#baseline.comparison.hint({ counters });
  }

  #cleanRunOf(items: readonly number[]): Promise<RunRecord> {
    const batches = items.map((item) => [item]);
    const record =
      this.#cleanRuns.get(items.join()) ??
      this.#play({
        ...cleanPlan(this.#fixture, this.#baseline.profile),
        batches,
        judge: async () => undefined,
        quick: true,
      });
    this.#cleanRuns.set(items.join(), record);
    return record;
  }

  async #learnEndOf(order: readonly number[]): Promise<void> {
    const record = await this.#cleanRunOf(order);
    if (!record.unfinished && !this.#dropsWork(record)) this.#otherEnds.add(record.ending);
  }

  /** Another order may rightly end otherwise, but not by taking an item for done and doing nothing with it. */
  #dropsWork(other: RunRecord): boolean {
    const measure = (record: RunRecord): { items: number; effects: number } => {
      const own = this.#baseline.effectsOf(record);
      const refused = record.ending.tables.get(refusalsTable)?.rows.length ?? 0;
      return { items: new Set(own.map(({ item }) => item)).size + refused, effects: own.length };
    };
    const [here, there] = [measure(this.#baseline.clean), measure(other)];
    return there.items < here.items && there.effects < here.effects && !other.failedJob;
  }

  /** A fault can swap the item in hand with its neighbours, as can the fault that is a change of order. */
  #ordersNear(points: readonly InjectionPoint[]): number[][] {
    const { work, order } = this.#fixture.test;
    const given = [...work.keys()];
    const orders = points.flatMap((point) => {
      if (point.fault === 'duplicate' || order === 'same-end') return [];
      if (point.fault === 'reorder') return [batchesOf(work.length, point).flat()];
      const start = Math.max(0, Math.min(point.item, work.length - burstSize));
      return permutations(given.slice(start, start + burstSize)).map((part) =>
        given.toSpliced(start, part.length, ...part),
      );
    });
    return orders.filter((one) => one.join() !== given.join());
  }
}

const usesOtherQueue = ({ role, wire }: RunRecord['steps'][number]): boolean => role === 'queue' && wire === 'postgres';

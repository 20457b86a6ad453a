import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { findsOwnWork } from '../../definition/definition.ts';
import { Comparison } from '../compare/comparison.ts';
import { enoughEnds } from '../compare/noise.ts';
import type { DataSnapshot } from '../compare/snapshot.ts';
import { unlessCommandFails } from '../fixture/commands.ts';
import type { Fixture } from '../fixture/fixture.ts';
import { fastForwardsMs } from '../run/fast-forward.ts';
import type { RunRecord } from '../run/run-plan.ts';
import { mentions, type Step, StepProfile } from '../run/step-profile.ts';
import { jumpSizesMs, longestHorizonMs, type TimeRules } from '../run/time-jumps.ts';
import { producerName } from '../run/worker-processes.ts';
import { CleanRunFailure, cleanPlan, failureOf, mustPass, type Play, watchCleanRunMs } from './clean-runs.ts';
import { type CountedStep, countSteps } from './trials.ts';

const sequenceShift = 1_000;
/** A clean run that ends with less done than another is taken for a race, so it must not merely have been slow. */
const waitForEffectsMs = 5_000;

/** How much time has passed after each jump. */
const horizonsMs = jumpSizesMs.map((_, index) => jumpSizesMs.slice(0, index + 1).reduce((sum, sizeMs) => sum + sizeMs));

/** What runs with no faults do: their steps, their end, and what in that end is noise. */
export class Baseline {
  readonly profile: StepProfile;
  readonly comparison: Comparison;
  /** The clean run with which the others are compared. */
  readonly clean: RunRecord;
  /** The steps that both of the first clean runs took. */
  readonly steps: readonly CountedStep[];
  /** Lasting effects that the second clean run put in other words, so that no fault can be aimed at them. */
  readonly unnamed: readonly Step[];
  time: TimeRules;
  readonly #fixture: Fixture;
  readonly #play: Play;
  readonly #canShift: boolean;
  #cleanRuns = 2;
  #fastForwardMs: Promise<number> | undefined;

  private constructor(
    fixture: Fixture,
    play: Play,
    [clean, second]: readonly [RunRecord, RunRecord],
    learnt: StepProfile,
    canShift: boolean,
  ) {
    const profile = new StepProfile(clean.steps, clean.restAtMs, learnt);
    this.#fixture = fixture;
    this.#play = play;
    this.#canShift = canShift;
    this.clean = clean;
    this.profile = profile;
    this.comparison = new Comparison(clean.ending, clean.initial);
    this.comparison.hint({ masksSerials: !canShift, counters: this.#countersOfClaims() });
    this.#learnFrom(second);
    this.#findTablesOutsideTheWork(second);
    this.time = { horizonMs: longestHorizonMs, fixedTimesMs: this.comparison.fixedTimesMs };

    const steps = countSteps(clean.steps, profile).filter(
      ({ action }) => !(findsOwnWork(fixture.test) && action === 'change-schema'),
    );
    const inSecond = new Set(countSteps(second.steps, profile).map(({ name, count }) => `${name} ${count}`));
    // A race may keep a step out of one run, but a statement that is worded anew in each run comes in place of another.
    const isRace = this.effectsOf(clean).length !== this.effectsOf(second).length;
    this.steps = steps.filter(({ name, count }) => isRace || inSecond.has(`${name} ${count}`));
    this.unnamed = isRace ? [] : this.effectsOf(clean).filter(({ name }) => !inSecond.has(`${name} 1`));
  }

  /** Unless it `mayBeCutShort`, the first run is known to have lasted until its work was done. */
  static async after(firstRun: RunRecord, fixture: Fixture, play: Play, mayBeCutShort = true): Promise<Baseline> {
    const baseline = await Baseline.#ofTwoRuns(firstRun, fixture, play, mayBeCutShort);
    if (!fixture.test.expect) await baseline.explainDifferences();
    baseline.#mustSeeWork();
    return baseline;
  }

  static async #ofTwoRuns(
    firstRun: RunRecord,
    fixture: Fixture,
    play: Play,
    mayBeCutShort: boolean,
  ): Promise<Baseline> {
    const learnt = new StepProfile(firstRun.steps, firstRun.restAtMs);
    const plan = cleanPlan(fixture, learnt, waitForEffectsMs);
    // The first run did not know to wait for the loop that takes the work, so its items may have overlapped.
    const [clean, shifted] = await Promise.all([
      learnt.hasConsumerLoop && !findsOwnWork(fixture.test) ? play(plan).then(mustPass) : firstRun,
      play({ ...plan, shiftsSequencesBy: sequenceShift, quick: true }),
    ]);
    // Work may name a row by the id that it is going to get. Then it fails if the sequences count from elsewhere.
    const canShift = !failureOf(shifted) && isDeepStrictEqual(outlineOf(shifted, learnt), outlineOf(clean, learnt));
    const second = canShift ? shifted : mustPass(await play(plan));
    // If a race made one of the two do less, the other is the better guide to what is right.
    const isSecondFuller = outlineOf(second, learnt).length > outlineOf(clean, learnt).length;
    if (!isSecondFuller || !mayBeCutShort)
      return new Baseline(fixture, play, isSecondFuller ? [second, clean] : [clean, second], learnt, canShift);
    // The run that did less may have lost a race, or only have ended too soon. Two runs that wait for every effect replace it.
    const baseline = await Baseline.#ofTwoRuns(second, fixture, play, false);
    await Promise.all([baseline.#playCleanRun(), baseline.#playCleanRun()]);
    return baseline;
  }

  /** The lasting effects that the application had in a run. */
  effectsOf({ steps }: RunRecord): Step[] {
    return steps.filter((step) => step.item >= 0 && this.profile.isOwnEffect(step) && step.action !== 'change-schema');
  }

  /** Whether a worker looks for its work in this table. */
  isPolled(table: string): boolean {
    return this.clean.steps.some((step) => this.profile.pollsForWork.has(step.name) && mentions(step, table));
  }

  /** Whether a clean run that was watched for longer did more, or showed a step to be a poll, as when a relay polls slowly. */
  isCutShortBeside(watched: RunRecord): boolean {
    const known = new Set(this.effectsOf(this.clean).map(({ name }) => name));
    const profile = new StepProfile(watched.steps, watched.restAtMs, this.profile);
    if ([...profile.pollsForWork].some((name) => !this.profile.polls.has(name))) return true;
    const hasMoreEffects = this.effectsOf(watched).length > this.effectsOf(this.clean).length;
    const hasNewEffects = watched.steps.some(
      (step) => step.item >= 0 && profile.isOwnEffect(step) && !known.has(step.name),
    );
    return (hasMoreEffects || hasNewEffects) && this.comparison.mismatch(watched.ending) !== undefined;
  }

  /** One more clean run, for values that two runs shared only by chance, or because they began in the same second. */
  async learnAgain(): Promise<void> {
    await sleep(Math.max(0, this.clean.restAtMs + 1_000 - performance.now()));
    await this.#playCleanRun();
    await this.explainDifferences();
    this.#mustSeeWork();
  }

  /** Makes enough clean runs to tell whether a value that differs between them, and is no plain time or id, is random. */
  async explainDifferences(): Promise<void> {
    const wanted = this.comparison.unexplained.length > 0 ? enoughEnds - this.#cleanRuns : 0;
    await Promise.all(Array.from({ length: wanted }, () => this.#playCleanRun()));
  }

  /**
   * Finds out how much time may pass in a run. A scheduler rightly does new work when its next period comes, and that must
   * not be taken for old work that is done twice. So time passes only as far as changes nothing after a clean run.
   */
  async limitTime(): Promise<void> {
    if (!this.profile.actsUnprompted && !findsOwnWork(this.#fixture.test)) return;
    const isHarmless = async (jumpMs: number): Promise<boolean> => {
      const record = await this.#passTimeAfterCleanRun(jumpMs);
      return record.ending.jumpsMs.length === 0 || this.#isUnharmed(record);
    };
    if (await isHarmless(longestHorizonMs)) return;
    const harmless = await Promise.all(horizonsMs.map(isHarmless));
    this.time = { ...this.time, horizonMs: horizonsMs[[...harmless, false].indexOf(false) - 1] ?? 0 };
  }

  /**
   * Finds out in the same way how far the workers' own clocks may be fast-forwarded, and what their timers write when
   * there is no work. It gives 0 for a worker whose clock cannot be moved.
   */
  limitFastForward(): Promise<number> {
    this.#fastForwardMs ??= this.#longestHarmlessFastForwardMs();
    return this.#fastForwardMs;
  }

  async #longestHarmlessFastForwardMs(): Promise<number> {
    const { comparison, profile } = this;
    for (const fastForwardMs of fastForwardsMs) {
      const jumpMs = Math.min(this.time.horizonMs, ...horizonsMs.slice(-1));
      // A worker that cannot load the tester's file, as one in a container of its own cannot, does not start.
      const record = await this.#passTimeAfterCleanRun(jumpMs, fastForwardMs).catch(unlessCommandFails);
      if (!record || record.ending.fastForwardedMs < fastForwardMs) return 0;
      const differing = comparison.mismatch(record.ending)?.differences.map(({ table }) => table) ?? [];
      const ofWork = comparison.changed;
      for (const table of [...differing, ...comparison.strayKeysIn(record.ending)])
        if (!ofWork.includes(table)) comparison.logs.add(table);
      if (!this.#isUnharmed(record)) continue;
      for (const { name } of this.effectsOf(record)) if (!profile.counts.has(name)) profile.background.add(name);
      return fastForwardMs;
    }
    return 0;
  }

  #passTimeAfterCleanRun(jumpAtEndMs: number, fastForwardMs = 0): Promise<RunRecord> {
    const waitMs = watchCleanRunMs + 1.25 * this.profile.gapMs;
    return this.#play({
      ...cleanPlan(this.#fixture, this.profile),
      time: this.time,
      jumpAtEndMs,
      fastForwardMs,
      keepsWatching: (noProgressMs, now) =>
        noProgressMs < (now.hasPassedTime || now.owesEffects || fastForwardMs > 0 ? waitMs : 0),
      quick: true,
    });
  }

  /** Whether the work is as it was before time passed. If the worker has only deleted old rows, their tables are noted. */
  #isUnharmed({ ending, mismatch }: RunRecord): boolean {
    const differences = this.comparison.mismatch(ending)?.differences ?? [];
    if (differences.every(({ extra }) => extra.length === 0))
      for (const { table, kind } of differences) if (kind !== 'calls') this.comparison.pruned.add(table);
    return !mismatch && (this.#fixture.test.expect !== undefined || !this.comparison.mismatch(ending));
  }

  async #playCleanRun(): Promise<void> {
    const shiftsSequencesBy = this.#canShift ? sequenceShift * this.#cleanRuns : 0;
    this.#cleanRuns++;
    this.#learnFrom(
      mustPass(await this.#play({ ...cleanPlan(this.#fixture, this.profile, waitForEffectsMs), shiftsSequencesBy })),
    );
  }

  #learnFrom(record: RunRecord): void {
    this.comparison.learn(
      record.ending,
      isDeepStrictEqual(outlineOf(record, this.profile), outlineOf(this.clean, this.profile)),
    );
  }

  /** A statement that takes work under a lease may count its takers, as a fencing token does. A fault rightly raises that. */
  #countersOfClaims(): string[] {
    const lastEffect = this.effectsOf(this.clean).at(-1);
    const takesLease = (step: Step): boolean =>
      step.name !== lastEffect?.name &&
      (this.profile.pollsForWork.has(step.name) ||
        /[<>]=? ?(now\(\)|current_timestamp|clock_timestamp)/.test(step.normalized));
    const countersOf = (steps: readonly Step[]): string[] => steps.flatMap(({ counters = [] }) => counters);
    const inWork = new Set(countersOf(this.clean.steps.filter((step) => !takesLease(step))));
    return countersOf(this.clean.steps.filter(takesLease)).filter((counter) => !inWork.has(counter));
  }

  #findTablesOutsideTheWork(second: RunRecord): void {
    const { comparison, profile, clean } = this;
    // Everything that a worker with its own work does counts as that work, so its start-up is what precedes its first poll.
    const firstPoll = findsOwnWork(this.#fixture.test)
      ? clean.steps.findIndex(({ name }) => profile.pollsForWork.has(name))
      : -1;
    const lateNames = new Set(clean.steps.slice(Math.max(0, firstPoll)).map(({ name }) => name));
    const isBackground = ({ name }: Step): boolean => profile.background.has(name);
    const isOutsideWork = (step: Step): boolean =>
      isBackground(step) || profile.startUp.has(step.name) || !lateNames.has(step.name);
    const sizeOf = (table: string, { tables }: DataSnapshot): number => tables.get(table)?.rows.length ?? 0;

    const writes = clean.steps.filter(({ found, role }) => found && role === 'own');
    const queues: string[] = [];
    for (const table of comparison.reference.tables.keys()) {
      const naming = writes.filter((step) => mentions(step, table));
      if (naming.some(({ worker }) => worker === producerName) && this.isPolled(table)) queues.push(table);
      if (!naming.some(({ durable }) => durable) || !naming.every(isOutsideWork)) continue;
      comparison.mayGrow.add(table);
      if (naming.some(isBackground) && sizeOf(table, clean.ending) !== sizeOf(table, second.ending))
        comparison.logs.add(table);
    }
    // A producer that runs again rightly leaves a second message in a table that serves as its queue.
    if (comparison.changed.some((table) => !queues.includes(table)))
      for (const table of queues) comparison.mayGrow.add(table);
  }

  #mustSeeWork(): void {
    if (!this.steps.some(({ durable }) => durable))
      throw new CleanRunFailure(
        'No step that changes the data came in both clean runs, so there is nowhere to put a fault.',
        [],
      );
    if (this.#fixture.test.expect || this.comparison.changed.length > 0) return;
    const reason = `All that the work changes differs from one clean run to the next: ${this.comparison.leftOut.join(', ')}. Say what must hold with expect.`;
    throw new CleanRunFailure(reason, []);
  }
}

/** What a run did, whatever the values: the names of the application's lasting effects. */
function outlineOf({ steps }: RunRecord, profile: StepProfile): string[] {
  return steps
    .filter((step) => step.item >= 0 && profile.isOwnEffect(step))
    .map(({ name }) => name)
    .sort();
}

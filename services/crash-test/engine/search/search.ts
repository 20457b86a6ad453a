import { UsageError } from '../../../../shared/model/errors.ts';
import { plural, shorten } from '../../../../shared/report/figures.ts';
import type { CrashFault } from '../../definition/definition.ts';
import { matchesWildcard } from '../../definition/patterns.ts';
import { type CrashFailure, describeFailure, failureId } from '../../report/failure.ts';
import { plainMismatch } from '../compare/comparison.ts';
import type { DataSnapshot } from '../compare/snapshot.ts';
import { unlessCommandFails } from '../fixture/commands.ts';
import type { Fixture } from '../fixture/fixture.ts';
import { fastForwardsMs } from '../run/fast-forward.ts';
import { longestOutage } from '../run/fault-injector.ts';
import { batchesOf, type InjectionPoint, type Replay } from '../run/injection-point.ts';
import { isStep, longLoop } from '../run/journal.ts';
import { timing } from '../run/run-end.ts';
import type { Judge, RunRecord } from '../run/run-plan.ts';
import type { Step } from '../run/step-profile.ts';
import type { Baseline } from './baseline.ts';
import type { Play } from './clean-runs.ts';
import { type Doubt, doubtAbout } from './doubts.ts';
import { RunJudge } from './run-judge.ts';
import { harmOf, mostHarm, type Suspect, Suspects } from './suspects.ts';
import {
  countSteps,
  type FaultTrial,
  faultOf,
  mostTellingFirst,
  type Planning,
  trialsAt,
  trialsOfOrder,
  withoutMiddleOfLoops,
} from './trials.ts';

export interface Skipped {
  readonly fault: CrashFault;
  /** For programs. The wording of `reason` may change. */
  readonly cause:
    | 'unavailable'
    | 'unstable-step'
    | 'failed-once'
    | Doubt
    | 'second-worker-exits'
    | 'stopped'
    | 'blocked';
  readonly reason: string;
  /** For a `Doubt`, the id that the failure would have. */
  readonly id?: string;
  /** For `second-worker-exits`, the line of its output that tells most. */
  readonly output?: string;
}

export type Where = (point: InjectionPoint, at: Step | undefined) => boolean;

export interface SearchOptions {
  readonly where: Where;
  readonly fixture: Fixture;
  readonly baseline: Baseline;
  readonly play: Play;
  /** How many runs go on at once. */
  readonly slots: number;
  /** After a failure, goes on with the other kinds of fault. */
  readonly all: boolean;
  readonly insideQueue: boolean;
  /** Whether the workers' own clocks may be fast-forwarded. */
  readonly fastForwards: boolean;
  /** Only this run. */
  readonly replay: Replay | undefined;
  /** Ends the runs that are under way, and starts no more. Its reason says why. */
  readonly stop: AbortSignal;
  /** Why no more runs may start, if that is so. */
  mustStop(): string | undefined;
  /** Waits for the clean run that is being watched, and gives the period of the slowest timer that it showed. */
  slowestTimerMs(): Promise<number>;
  onProgress(done: number, total: number): void;
}

const maxRepeats = 3;

const hasFailed = ({ mismatch, unfinished }: RunRecord): boolean => Boolean(mismatch ?? unfinished);

/** Makes one run for each fault at each step, and repeats those that fail. */
export class FaultSearch {
  readonly skipped: Skipped[] = [];
  readonly notes = new Set<string>();
  /** How many moments were tried, by fault. */
  readonly tried: Partial<Record<CrashFault, number>> = {};
  /** The failures that the test accepts, by their ids. */
  readonly accepted = new Map<string, CrashFailure>();
  /** The keys of Redis that a fault left behind, and that no clean run has. */
  readonly strayKeys = new Set<string>();
  /** The outside services to which a fault made the worker repeat a call, as their `repeats` allows. */
  readonly repeated = new Set<string>();
  readonly judge: RunJudge;
  readonly #options: SearchOptions;
  readonly #planning: Planning;
  #trials: FaultTrial[];
  readonly #suspects: Suspects;
  /** The places of the trials whose first run is under way. */
  readonly #running = new Set<number>();
  readonly #reached = new Set<string>();
  readonly #unreached: FaultTrial[] = [];
  /** Trials in which nothing failed, but which a slower timer might have changed, by taking a held or failing item. */
  readonly #dependOnTimers: FaultTrial[] = [];
  /** The latest run of each trial with an outage. */
  readonly #outages = new Map<FaultTrial, RunRecord>();
  #started = 0;
  #done = 0;
  /** Runs have short time-outs until the worker is seen to recover slowly. */
  #quick: boolean;
  #recoveryMs: number;
  /** How far the workers' clocks may be fast-forwarded. It is unknown until a clean run has tried that. */
  #fastForwardMs: number | undefined;

  constructor(options: SearchOptions) {
    const { fixture, baseline, play, insideQueue, replay } = options;
    const { test } = fixture;
    this.#options = options;
    this.#suspects = new Suspects(options.all);
    this.judge = new RunJudge(fixture, baseline, play);
    this.#recoveryMs = replay?.recoveryMs ?? 0;
    this.#quick = this.#recoveryMs === 0;
    this.#fastForwardMs = options.fastForwards ? undefined : 0;
    this.#planning = { test, faults: test.faults, profile: baseline.profile, insideQueue };
    const steps = withoutMiddleOfLoops(baseline.steps);
    if (steps.length < baseline.steps.length)
      this.notes.add(
        `A statement that one item repeats over ${longLoop} times got faults in its first two rounds and its last.`,
      );
    this.#trials = replay
      ? [{ points: replay.points }]
      : this.#chosen([...trialsAt(steps, this.#planning), ...trialsOfOrder(this.#planning)]);

    for (const [fault, reason] of fixture.stores.all.flatMap((store) => Object.entries(store.unavailableFaults ?? {})))
      this.#skip((trial) => faultOf(trial) === fault, reason, { cause: 'unavailable' });
    const [[unnamed], [fault]] = [baseline.unnamed, test.faults];
    if (unnamed && fault && !replay)
      this.skipped.push({
        fault,
        cause: 'unstable-step',
        reason: `this step differs from run to run: ${shorten(unnamed.text, 80)}`,
      });
  }

  /** The most harmful come first. */
  get failures(): CrashFailure[] {
    return this.#suspects.failures;
  }

  async run(): Promise<void> {
    const { all, slots, mustStop, baseline, stop } = this.#options;
    const unlessStopped = (error: unknown): void => {
      if (!stop.aborted) throw error;
    };
    const work = async (): Promise<void> => {
      for (let task = this.#nextTask(); task; task = this.#nextTask()) await task().catch(unlessStopped);
    };
    const exhaust = async (): Promise<void> => {
      do await Promise.all(Array.from({ length: slots }, work));
      while (!stop.aborted && this.#trials.some((trial) => this.#mayStart(trial)));
    };
    await exhaust();
    if (this.#dependOnTimers.length > 0 && this.failures.length === 0 && !mustStop()) {
      const timerMs = await this.#options.slowestTimerMs();
      if (timerMs > 1.25 * baseline.profile.gapMs + timing.readDataAfterMs) this.#allowRecovery(timerMs);
      await exhaust();
    }

    for (const [trial, record] of this.#outages)
      if (!this.#trials.includes(trial)) this.#noteWhatOutageLeft(trial, record);
    this.#trials.push(...this.#suspects.unconfirmedTrials);
    if (all)
      this.#skip(
        (trial) => this.failures.some(({ fault }) => fault === faultOf(trial)),
        'this kind had failed already',
      );
    this.#skip(() => true, mustStop() ?? 'the search stopped at its first failure');
    // A poller may take two items in one round or in two, so a step need not come as often in every run.
    for (const trial of this.#unreached.filter((one) => !this.#reached.has(momentOf(one)))) {
      const reason = `this step did not come again: ${shorten(trial.at?.text ?? '', 80)}`;
      this.skipped.push({ fault: faultOf(trial), cause: 'unstable-step', reason });
    }
  }

  #nextTask(): (() => Promise<void>) | undefined {
    if (this.#options.stop.aborted) return undefined;
    const suspect = this.#suspects.nextToRepeat(Math.min(...this.#running));
    if (suspect) return () => this.#confirm(suspect);
    const index = this.#trials.findIndex((trial) => this.#mayStart(trial));
    const [trial] = index < 0 ? [] : this.#trials.splice(index, 1);
    return trial && (() => this.#try(trial));
  }

  #mayStart(trial: FaultTrial): boolean {
    return !this.#options.mustStop() && this.#suspects.leaveRoomFor(trial);
  }

  async #try(trial: FaultTrial): Promise<void> {
    const place = this.#started++;
    this.#running.add(place);
    try {
      // In a quick run, the worker's clock cannot be moved through a grace period.
      const quick = this.#quick && !trial.points.some(({ way }) => way === 'slow');
      let record = await this.#play(trial, quick);
      if (!record.reached && !trial.optional) record = await this.#play(trial, quick);
      if (quick && !hasFailed(record) && this.#newStrayKeys(trial, record.ending).length > 0)
        record = await this.#play(trial, false);
      if (hasFailed(record) && !this.#accepts(record)) this.#suspects.add({ trial, record, place });
      else this.#passed(trial, record);
    } catch (error) {
      this.#trials.unshift(trial);
      throw error;
    } finally {
      this.#running.delete(place);
    }
  }

  async #play(trial: FaultTrial, quick: boolean, signal = this.#options.stop): Promise<RunRecord> {
    const { fixture, baseline, play } = this.#options;
    const [{ points }, { profile, time }] = [trial, baseline];
    const batches = batchesOf(fixture.test.work.length, points[0]);
    // A key that a fault has left behind may list the work in progress. A full run waits for a sweep to empty it, and
    // its review then judges the data alone.
    const judge: Judge = async (state, ...rest) => {
      const [stray] = quick ? [] : this.#newStrayKeys(trial, state);
      return (
        (await this.judge.during(points)(state, ...rest)) ?? (stray ? plainMismatch(`${stray} is left`) : undefined)
      );
    };
    const plan = { points, batches, profile, judge, quick, time, recoveryMs: this.#recoveryMs, signal };
    const fastForwardMs = quick ? 0 : this.#fastForwardMs;
    if (fastForwardMs !== undefined) return this.judge.review(await play({ ...plan, fastForwardMs }));

    // If the whole hour passes and nothing comes of it, no clean run is needed to show that it does no harm.
    const record = await play({ ...plan, fastForwardMs: fastForwardsMs[0], endsIfFastForwardHasEffects: true }).catch(
      unlessCommandFails,
    );
    if (record?.reached && !record.fastForwardHadEffects) return this.judge.review(record);
    this.#fastForwardMs = await baseline.limitFastForward();
    return this.#play(trial, quick, signal);
  }

  /** After an outage, a key that is left may rightly hold the item that has failed. */
  #newStrayKeys(trial: FaultTrial, state: DataSnapshot): string[] {
    const { fixture, baseline } = this.#options;
    if (fixture.test.expect || faultOf(trial) === 'outage') return [];
    return baseline.comparison.strayKeysIn(state).filter((key) => !this.strayKeys.has(key));
  }

  async #confirm(suspect: Suspect): Promise<void> {
    const { fixture, baseline } = this.#options;
    const { trial } = suspect;
    suspect.repeating = new AbortController();
    const signal = AbortSignal.any([suspect.repeating.signal, this.#options.stop]);
    // One open question of a kind is enough, and each such run may take a minute to repeat.
    const expected = doubtAbout(suspect.record, fixture.test, baseline);
    if (this.skipped.some(({ cause }) => cause === expected)) return this.#suspects.remove(suspect);
    const record = await this.#repeat(suspect, signal).catch((error) => {
      if (!suspect.repeating?.signal.aborted) throw error;
    });
    if (!record) return;
    this.#suspects.remove(suspect);
    if (!hasFailed(record) || !record.reached || this.#accepts(record)) return this.#passed(trial, record);

    this.#count(trial);
    const failure = this.#describe(record);
    const doubt = doubtAbout(record, fixture.test, baseline);
    if (doubt) this.skipped.push({ fault: faultOf(trial), cause: doubt, reason: failure.message, id: failure.id });
    else this.#suspects.confirm(suspect, failure);
  }

  /** A failure counts when it has been seen twice, the last time with the whole time-out waited out. */
  async #repeat(suspect: Suspect, signal: AbortSignal): Promise<RunRecord> {
    const { trial, record: first } = suspect;
    const { fixture, baseline } = this.#options;
    const learnAgain = (): Promise<void> | undefined => (fixture.test.expect ? undefined : baseline.learnAgain());
    // Confirming an earlier suspect may have shown that the column at fault comes from a clock.
    let again = await this.judge.review(first);
    for (let repeat = 0; repeat < maxRepeats && hasFailed(await this.judge.review(first)); repeat++) {
      [again] = await Promise.all([this.#play(trial, false, signal), repeat === 0 && learnAgain()]);
      // A minute or a day may have turned since then.
      if (again.mismatch && !again.mismatch.twice) await learnAgain();
      again = await this.judge.review(again);
      if (hasFailed(again) && again.reached) return again;
      this.#learnPace(again);
      // A run that was only given up on too soon needs no more repeats.
      if (first.quick && harmOf(suspect) < mostHarm) return again;
      if (repeat === maxRepeats - 1) {
        const reason = `it failed once, and not again: ${first.mismatch?.summary ?? first.unfinished}`;
        this.skipped.push({ fault: faultOf(trial), cause: 'failed-once', reason });
      }
    }
    return again;
  }

  /** A worker that was slow to take its work back gets that long from now on, also while another is held. */
  #learnPace({ longestNoProgressMs, ending }: RunRecord): void {
    if (longestNoProgressMs <= timing.quickMs && ending.fastForwardedMs === 0) return;
    this.#quick = false;
    // The wait may have begun anywhere between two of the worker's sweeps.
    if (ending.jumpsMs.length > 0 && longestNoProgressMs > this.#recoveryMs)
      this.#allowRecovery(1.5 * longestNoProgressMs);
  }

  /** Gives the worker's timers this long from now on, and makes again the runs in which they had less. */
  #allowRecovery(withinMs: number): void {
    const recoveryMs = Math.min(withinMs + timing.quickMs, timing.sweepMs);
    if (recoveryMs <= this.#recoveryMs) return;
    this.#recoveryMs = recoveryMs;
    this.#trials.push(...this.#dependOnTimers.splice(0));
  }

  #accepts(record: RunRecord): boolean {
    const { fixture, replay } = this.#options;
    const id = failureId(record);
    const isAccepted = !replay && fixture.test.accept.some((pattern) => matchesWildcard(pattern, id));
    if (isAccepted && !this.accepted.has(id)) this.accepted.set(id, this.#describe(record));
    return isAccepted;
  }

  #describe(record: RunRecord): CrashFailure {
    const { fixture, baseline } = this.#options;
    return describeFailure(record, fixture.test, baseline.profile);
  }

  #passed(trial: FaultTrial, record: RunRecord): void {
    const { fixture, baseline, replay } = this.#options;
    const { reached, failedRivalOutput, failedJob, injected, ending } = record;
    const fault = faultOf(trial);
    for (const note of record.notes) this.notes.add(note);
    if (replay && !reached)
      throw new UsageError('The worker no longer takes the step of that run. Run the whole test.');
    if (failedRivalOutput && fault === 'rival') return this.#skipRivals(trial, failedRivalOutput);
    if (!reached) return void (trial.optional || this.#unreached.push(trial));

    this.#count(trial);
    this.#reached.add(momentOf(trial));
    if (!hasFailed(record))
      for (const service of baseline.comparison.repeatedCallsIn(ending)) this.repeated.add(service);
    const mayHaveLease = injected.some(
      ({ point, hold }) => hold?.passedTime || (point.way === 'same' && !baseline.profile.actsUnprompted),
    );
    const mayAwaitSweep = fault === 'outage' && this.judge.leftItemUnfinished(record);
    // Another run may have shown a slow timer while this one was under way.
    const isOutdated = record.recoveryMs < this.#recoveryMs;
    if ((mayHaveLease || mayAwaitSweep) && !replay) (isOutdated ? this.#trials : this.#dependOnTimers).push(trial);
    if (fault === 'outage') this.#outages.set(trial, record);
    else if (!hasFailed(record)) {
      for (const key of this.#newStrayKeys(trial, ending)) this.strayKeys.add(key);
      if (failedJob && !record.failedOnPurpose) this.notes.add(`After a fault the data is right, but ${failedJob}.`);
    }
    // With no handler, SIGTERM ends a worker just as SIGKILL does, which has been tried at each of these steps.
    if (record.diedOfSigterm && fixture.test.faults.includes('kill'))
      this.#trials = this.#trials.filter(
        (other) => faultOf(other) !== 'sigterm' || other.at?.worker !== trial.at?.worker,
      );

    if (replay || fault === 'outage' || hasFailed(record) || trial.points.length >= fixture.test.depth) return;
    const later = countSteps(record.entries.slice(injected.at(-1)?.entry ?? 0).filter(isStep), baseline.profile);
    this.#trials.push(...this.#chosen(trialsAt(withoutMiddleOfLoops(later), this.#planning, trial.points)));
  }

  #noteWhatOutageLeft({ at }: FaultTrial, record: RunRecord): void {
    const { failedAttempts } = record.ending;
    if (this.judge.leftItemUnfinished(record))
      this.notes.add(
        `After \`${shorten(at?.text ?? '', 64)}\` had failed ${plural(failedAttempts, 'time')}, its item stayed visibly unfinished. Somebody would have to retry it.`,
      );
    if (failedAttempts >= longestOutage && this.judge.heldUpOtherItems(record))
      this.notes.add(
        'While one item kept failing, the others waited for it. None was lost, but an item that can never succeed would block them for good.',
      );
  }

  #skipRivals(trial: FaultTrial, lines: readonly string[]): void {
    const cause = lines.findLast((line) => /error|in use/i.test(line)) ?? lines.at(-1) ?? 'it printed nothing';
    const output = shorten(cause.trim(), 120);
    this.#trials.unshift(trial);
    this.#skip((other) => faultOf(other) === 'rival', `a second worker ends as it starts (${output})`, {
      cause: 'second-worker-exits',
      output,
    });
  }

  #chosen(trials: readonly FaultTrial[]): FaultTrial[] {
    return mostTellingFirst(
      trials.filter(({ points, at }) => this.#options.where(points.at(-1) as InjectionPoint, at)),
    );
  }

  #count(trial: FaultTrial): void {
    this.tried[faultOf(trial)] = (this.tried[faultOf(trial)] ?? 0) + 1;
    this.#options.onProgress(++this.#done, this.#done + this.#running.size + this.#trials.length);
  }

  #skip(
    matches: (trial: FaultTrial) => boolean,
    why: string,
    facts: Pick<Skipped, 'cause' | 'output'> = { cause: 'stopped' },
  ): void {
    const faults = this.#trials.filter(matches).map(faultOf);
    this.#trials = this.#trials.filter((trial) => !matches(trial));
    for (const fault of new Set(faults))
      this.skipped.push({
        fault,
        ...facts,
        reason: `${plural(faults.filter((one) => one === fault).length, 'moment')}, as ${why}`,
      });
  }
}

/** The same for the trials of one fault at each occurrence of one step. */
const momentOf = (trial: FaultTrial): string => `${faultOf(trial)} ${trial.at?.name}`;

import { plural } from '../../../../shared/events/figures.ts';
import { UsageError } from '../../../../shared/model/errors.ts';
import { shorten } from '../../adapters/proxy.ts';
import type { CrashFault } from '../../definition/definition.ts';
import { type CrashFailure, describeFailure } from '../../report/failure.ts';
import type { Stage } from '../fixture/fixture.ts';
import { batchesOf, type Point } from '../run/injection-point.ts';
import { isStep, type Step } from '../run/journal.ts';
import { hastyTimeoutMs } from '../run/run-end.ts';
import type { Recording } from '../run/run-plan.ts';
import type { Baseline, Play } from './baseline.ts';
import { countSteps, mostTellingFirst, type Planning, type Trial, trialsAt, trialsOfOrder } from './trials.ts';

export interface Skipped {
  readonly fault: CrashFault;
  /** For programs. The wording of `reason` may change. */
  readonly cause: 'unavailable' | 'unstable-step' | 'failed-once' | 'second-worker-exits' | 'stopped' | 'blocked';
  readonly reason: string;
  /** For `second-worker-exits`, the line of its output that tells most. */
  readonly output?: string;
}

export type Where = (point: Point, at: Step | undefined) => boolean;

export interface SearchOptions {
  readonly where: Where;
  readonly stage: Stage;
  readonly baseline: Baseline;
  readonly play: Play;
  readonly lanes: number;
  /** After a failure, goes on with the other kinds of fault. */
  readonly all: boolean;
  readonly insideQueue: boolean;
  /** Only this run. */
  readonly replay: readonly Point[] | undefined;
  /** Why no more runs may start, if that is so. */
  mustStop(): string | undefined;
  onProgress(done: number, total: number): void;
}

const maxRepeats = 3;

const faultOf = ({ points }: Trial): CrashFault => (points.at(-1) as Point).fault;
const hasFailed = ({ mismatch, unfinished }: Recording): boolean => Boolean(mismatch ?? unfinished);

/** Makes one run for each fault at each step, and repeats those that fail before it believes them. */
export class Search {
  readonly failures: CrashFailure[] = [];
  readonly skipped: Skipped[] = [];
  readonly notes = new Set<string>();
  /** How many moments were tried, by fault. */
  readonly tried: Partial<Record<CrashFault, number>> = {};
  readonly #options: SearchOptions;
  readonly #planning: Planning;
  #trials: Trial[];
  #done = 0;
  /** Runs are hasty until the worker is seen to recover slowly. */
  #hasty = true;

  constructor(options: SearchOptions) {
    const { stage, baseline, insideQueue, replay } = options;
    const { test } = stage;
    this.#options = options;
    const obstacles: Partial<Record<CrashFault, string>> = {
      ...(stage.embedded && { rival: 'the embedded database has one session; install PostgreSQL' }),
      ...(!stage.hasRedis && { 'wipe-broker': 'Redis is not installed' }),
    };
    for (const fault of replay?.map((point) => point.fault) ?? test.faults) {
      if (obstacles[fault]) this.skipped.push({ fault, cause: 'unavailable', reason: obstacles[fault] });
    }
    const [[unnamed], [fault]] = [baseline.unnamed, test.faults];
    if (unnamed && fault && !replay) {
      this.skipped.push({
        fault,
        cause: 'unstable-step',
        reason: `this step differs from run to run: ${shorten(unnamed.text, 80)}`,
      });
    }
    this.#planning = {
      test,
      faults: test.faults.filter((fault) => !obstacles[fault]),
      rhythm: baseline.rhythm,
      insideQueue,
    };
    this.#trials = this.#chosen([...trialsAt(baseline.steps, this.#planning), ...trialsOfOrder(this.#planning)]);
    if (replay) this.#trials = this.skipped.length > 0 ? [] : [{ points: replay }];
  }

  async run(): Promise<void> {
    const { all, baseline, mustStop } = this.#options;
    while (this.#trials.length > 0 && !mustStop() && (all || this.failures.length === 0)) {
      for (const [trial, recording] of await this.#untilSuspects()) {
        const isNeedless = all ? this.failures.some(({ fault }) => fault === faultOf(trial)) : this.failures.length > 0;
        // Confirming an earlier suspect may have shown that the column at fault comes from a clock.
        const isCleared = !recording.unfinished && !(await baseline.explain(recording));
        if (isNeedless || isCleared || mustStop()) this.#trials.unshift(trial);
        else await this.#confirm(trial, recording);
      }
      if (all)
        this.#skip(
          (trial) => this.failures.some(({ fault }) => fault === faultOf(trial)),
          'this kind had failed already',
        );
    }
    this.#skip(() => true, mustStop() ?? 'the search stopped at its first failure');
  }

  /** Runs trials side by side, and starts no more once one has failed. The suspects come in the trials' order. */
  async #untilSuspects(): Promise<[Trial, Recording][]> {
    const { lanes, mustStop } = this.#options;
    const suspects: [Trial, Recording][] = [];
    const started: Trial[] = [];
    const lane = async (): Promise<void> => {
      while (suspects.length === 0 && !mustStop()) {
        const trial = this.#trials.shift();
        if (!trial) return;
        started.push(trial);
        let recording = await this.#play(trial, this.#hasty);
        if (!recording.reached && !trial.optional) recording = await this.#play(trial, false);
        if (hasFailed(recording)) suspects.push([trial, recording]);
        else this.#passed(trial, recording);
      }
    };
    await Promise.all(Array.from({ length: lanes }, lane));
    return suspects.sort(([a], [b]) => started.indexOf(a) - started.indexOf(b));
  }

  async #play({ points }: Trial, hasty: boolean): Promise<Recording> {
    const { stage, baseline, play } = this.#options;
    const { rhythm, judge } = baseline;
    const recording = await play({
      points,
      batches: batchesOf(stage.test.work.length, points[0]),
      rhythm,
      judge,
      hasty,
    });
    return { ...recording, mismatch: await baseline.explain(recording) };
  }

  /** A failure counts when it has been seen twice, the last time with the whole time-out waited out. */
  async #confirm(trial: Trial, first: Recording): Promise<void> {
    const { stage, baseline } = this.#options;
    let again = first;
    for (let repeat = 0; repeat < maxRepeats; repeat++) {
      [again] = await Promise.all([this.#play(trial, false), repeat === 0 && baseline.learnAgain()]);
      // A minute or a day may have turned since then.
      if (again.mismatch && !again.mismatch.twice) await baseline.learnAgain();
      again = { ...again, mismatch: await baseline.explain(again) };
      if (hasFailed(again) && again.reached) {
        this.#count(trial);
        return void this.failures.push(describeFailure(again, stage.test, baseline.rhythm));
      }
      if (again.longestStillMs > hastyTimeoutMs) this.#hasty = false;
      // A run that was only given up on too soon needs no more repeats.
      if (!(await this.#isDamning(first))) return this.#passed(trial, again);
    }
    this.skipped.push({
      fault: faultOf(trial),
      cause: 'failed-once',
      reason: `it failed once, and not again: ${first.mismatch?.summary ?? first.unfinished}`,
    });
    this.#passed(trial, again);
  }

  async #isDamning(recording: Recording): Promise<boolean> {
    const mismatch = await this.#options.baseline.explain(recording);
    return recording.hasty ? mismatch?.twice === true : hasFailed({ ...recording, mismatch });
  }

  #passed(trial: Trial, recording: Recording): void {
    const { stage, replay } = this.#options;
    const { reached, stillborn, failedJob, notes, blows, entries } = recording;
    const fault = faultOf(trial);
    for (const note of notes) this.notes.add(note);
    if (replay && !reached)
      throw new UsageError('The worker no longer takes the step of that run. Run the whole test.');
    if (stillborn) {
      const cause = stillborn.findLast((line) => /error|in use/i.test(line)) ?? stillborn.at(-1) ?? 'it said nothing';
      const output = shorten(cause.trim(), 120);
      this.#trials.unshift(trial);
      this.#skip((other) => faultOf(other) === 'rival', `a second worker ends as it starts (${output})`, {
        cause: 'second-worker-exits',
        output,
      });
    } else if (reached) {
      this.#count(trial);
      if (failedJob && !recording.failedOnPurpose) this.notes.add(`After a fault the data is right, but ${failedJob}.`);
    } else if (!trial.optional) {
      this.skipped.push({
        fault,
        cause: 'unstable-step',
        reason: `this step did not come again: ${shorten(trial.at?.text ?? '', 80)}`,
      });
    }
    if (reached && !replay && trial.points.length < stage.test.depth) {
      const later = entries.slice(blows.at(-1)?.entry ?? 0).filter(isStep);
      const { rhythm } = this.#planning;
      const steps = countSteps(later, rhythm).filter(({ name }) => !rhythm.greetings.has(name));
      this.#trials.push(...this.#chosen(trialsAt(steps, this.#planning, trial.points)));
    }
  }

  #chosen(trials: readonly Trial[]): Trial[] {
    return mostTellingFirst(trials.filter(({ points, at }) => this.#options.where(points.at(-1) as Point, at)));
  }

  #count(trial: Trial): void {
    this.tried[faultOf(trial)] = (this.tried[faultOf(trial)] ?? 0) + 1;
    this.#options.onProgress(++this.#done, this.#done + this.#trials.length);
  }

  #skip(
    matches: (trial: Trial) => boolean,
    why: string,
    facts: Pick<Skipped, 'cause' | 'output'> = { cause: 'stopped' },
  ): void {
    const faults = this.#trials.filter(matches).map(faultOf);
    this.#trials = this.#trials.filter((trial) => !matches(trial));
    for (const fault of new Set(faults)) {
      this.skipped.push({
        fault,
        ...facts,
        reason: `${plural(faults.filter((one) => one === fault).length, 'moment')}, as ${why}`,
      });
    }
  }
}

import { UsageError } from '../../../../shared/model/errors.ts';
import { plural, shorten } from '../../../../shared/report/figures.ts';
import type { CrashFault } from '../../definition/definition.ts';
import { type CrashFailure, describeFailure } from '../../report/failure.ts';
import type { Fixture } from '../fixture/fixture.ts';
import { batchesOf, type InjectionPoint } from '../run/injection-point.ts';
import { isStep } from '../run/journal.ts';
import { timing } from '../run/run-end.ts';
import type { RunRecord } from '../run/run-plan.ts';
import type { Step } from '../run/step-profile.ts';
import type { Baseline, Play } from './baseline.ts';
import { countSteps, type FaultTrial, mostTellingFirst, type Planning, trialsAt, trialsOfOrder } from './trials.ts';

export interface Skipped {
  readonly fault: CrashFault;
  /** For programs. The wording of `reason` may change. */
  readonly cause: 'unavailable' | 'unstable-step' | 'failed-once' | 'second-worker-exits' | 'stopped' | 'blocked';
  readonly reason: string;
  /** For `second-worker-exits`, the line of its output that tells most. */
  readonly output?: string;
}

export type Where = (point: InjectionPoint, at: Step | undefined) => boolean;

export interface SearchOptions {
  readonly where: Where;
  readonly fixture: Fixture;
  readonly baseline: Baseline;
  readonly play: Play;
  readonly slots: number;
  /** After a failure, goes on with the other kinds of fault. */
  readonly all: boolean;
  readonly insideQueue: boolean;
  /** Only this run. */
  readonly replay: readonly InjectionPoint[] | undefined;
  /** Why no more runs may start, if that is so. */
  mustStop(): string | undefined;
  onProgress(done: number, total: number): void;
}

const maxRepeats = 3;

const faultOf = ({ points }: FaultTrial): CrashFault => (points.at(-1) as InjectionPoint).fault;
const hasFailed = ({ mismatch, unfinished }: RunRecord): boolean => Boolean(mismatch ?? unfinished);

/** Makes one run for each fault at each step, and repeats those that fail before it believes them. */
export class FaultSearch {
  readonly failures: CrashFailure[] = [];
  readonly skipped: Skipped[] = [];
  readonly notes = new Set<string>();
  /** How many moments were tried, by fault. */
  readonly tried: Partial<Record<CrashFault, number>> = {};
  readonly #options: SearchOptions;
  readonly #planning: Planning;
  #trials: FaultTrial[];
  #done = 0;
  /** Runs are quick until the worker is seen to recover slowly. */
  #quick = true;

  constructor(options: SearchOptions) {
    const { fixture, baseline, insideQueue, replay } = options;
    const { test } = fixture;
    this.#options = options;
    const obstacles: Partial<Record<CrashFault, string>> = Object.assign(
      {},
      ...fixture.stores.all.map((store) => store.unavailableFaults),
    );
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
      profile: baseline.profile,
      insideQueue,
    };
    this.#trials = this.#chosen([...trialsAt(baseline.steps, this.#planning), ...trialsOfOrder(this.#planning)]);
    if (replay) this.#trials = this.skipped.length > 0 ? [] : [{ points: replay }];
  }

  async run(): Promise<void> {
    const { all, baseline, mustStop } = this.#options;
    while (this.#trials.length > 0 && !mustStop() && (all || this.failures.length === 0)) {
      for (const [trial, record] of await this.#untilSuspects()) {
        const isNeedless = all ? this.failures.some(({ fault }) => fault === faultOf(trial)) : this.failures.length > 0;
        // Confirming an earlier suspect may have shown that the column at fault comes from a clock.
        const isCleared = !record.unfinished && !(await baseline.explain(record));
        if (isNeedless || isCleared || mustStop()) this.#trials.unshift(trial);
        else await this.#confirm(trial, record);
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
  async #untilSuspects(): Promise<[FaultTrial, RunRecord][]> {
    const { slots, mustStop } = this.#options;
    const suspects: [FaultTrial, RunRecord][] = [];
    const started: FaultTrial[] = [];
    const lane = async (): Promise<void> => {
      while (suspects.length === 0 && !mustStop()) {
        const trial = this.#trials.shift();
        if (!trial) return;
        started.push(trial);
        let record = await this.#play(trial, this.#quick);
        if (!record.reached && !trial.optional) record = await this.#play(trial, false);
        if (hasFailed(record)) suspects.push([trial, record]);
        else this.#passed(trial, record);
      }
    };
    await Promise.all(Array.from({ length: slots }, lane));
    return suspects.sort(([a], [b]) => started.indexOf(a) - started.indexOf(b));
  }

  async #play({ points }: FaultTrial, quick: boolean): Promise<RunRecord> {
    const { fixture, baseline, play } = this.#options;
    const { profile, judge } = baseline;
    const record = await play({
      points,
      batches: batchesOf(fixture.test.work.length, points[0]),
      profile,
      judge,
      quick,
    });
    return { ...record, mismatch: await baseline.explain(record) };
  }

  /** A failure counts when it has been seen twice, the last time with the whole time-out waited out. */
  async #confirm(trial: FaultTrial, first: RunRecord): Promise<void> {
    const { fixture, baseline } = this.#options;
    let again = first;
    for (let repeat = 0; repeat < maxRepeats; repeat++) {
      [again] = await Promise.all([this.#play(trial, false), repeat === 0 && baseline.learnAgain()]);
      // A minute or a day may have turned since then.
      if (again.mismatch && !again.mismatch.twice) await baseline.learnAgain();
      again = { ...again, mismatch: await baseline.explain(again) };
      if (hasFailed(again) && again.reached) {
        this.#count(trial);
        return void this.failures.push(describeFailure(again, fixture.test, baseline.profile));
      }
      if (again.longestNoProgressMs > timing.quickMs) this.#quick = false;
      // A run that was only given up on too soon needs no more repeats.
      if (!(await this.#isConclusive(first))) return this.#passed(trial, again);
    }
    this.skipped.push({
      fault: faultOf(trial),
      cause: 'failed-once',
      reason: `it failed once, and not again: ${first.mismatch?.summary ?? first.unfinished}`,
    });
    this.#passed(trial, again);
  }

  async #isConclusive(record: RunRecord): Promise<boolean> {
    const mismatch = await this.#options.baseline.explain(record);
    return record.quick ? mismatch?.twice === true : hasFailed({ ...record, mismatch });
  }

  #passed(trial: FaultTrial, record: RunRecord): void {
    const { fixture, replay } = this.#options;
    const { reached, failedRivalOutput, failedJob, notes, injected, entries } = record;
    const fault = faultOf(trial);
    for (const note of notes) this.notes.add(note);
    if (replay && !reached)
      throw new UsageError('The worker no longer takes the step of that run. Run the whole test.');
    if (failedRivalOutput) {
      const cause =
        failedRivalOutput.findLast((line) => /error|in use/i.test(line)) ??
        failedRivalOutput.at(-1) ??
        'it printed nothing';
      const output = shorten(cause.trim(), 120);
      this.#trials.unshift(trial);
      this.#skip((other) => faultOf(other) === 'rival', `a second worker ends as it starts (${output})`, {
        cause: 'second-worker-exits',
        output,
      });
    } else if (reached) {
      this.#count(trial);
      if (failedJob && !record.failedOnPurpose) this.notes.add(`After a fault the data is right, but ${failedJob}.`);
    } else if (!trial.optional) {
      this.skipped.push({
        fault,
        cause: 'unstable-step',
        reason: `this step did not come again: ${shorten(trial.at?.text ?? '', 80)}`,
      });
    }
    if (reached && !replay && trial.points.length < fixture.test.depth) {
      const later = entries.slice(injected.at(-1)?.entry ?? 0).filter(isStep);
      const { profile } = this.#planning;
      const steps = countSteps(later, profile).filter(({ name }) => !profile.startUp.has(name));
      this.#trials.push(...this.#chosen(trialsAt(steps, this.#planning, trial.points)));
    }
  }

  #chosen(trials: readonly FaultTrial[]): FaultTrial[] {
    return mostTellingFirst(
      trials.filter(({ points, at }) => this.#options.where(points.at(-1) as InjectionPoint, at)),
    );
  }

  #count(trial: FaultTrial): void {
    this.tried[faultOf(trial)] = (this.tried[faultOf(trial)] ?? 0) + 1;
    this.#options.onProgress(++this.#done, this.#done + this.#trials.length);
  }

  #skip(
    matches: (trial: FaultTrial) => boolean,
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

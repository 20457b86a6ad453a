import { setTimeout as sleep } from 'node:timers/promises';
import { BullMqJobs, queueKeyOf } from '../../adapters/queues/bullmq/jobs.ts';
import type { RunEnd, TestDatabase } from '../../definition/definition.ts';
import { type DataSnapshot, fingerprintOf, shiftSequences, takeSnapshot } from '../compare/snapshot.ts';
import { CommandError, StartTimeout } from '../fixture/commands.ts';
import type { Fixture, RunData } from '../fixture/fixture.ts';
import { FaultInjector } from './fault-injector.ts';
import { Journal } from './journal.ts';
import { Patience, timeoutOf } from './run-end.ts';
import type { Mismatch, RunPlan, RunRecord } from './run-plan.ts';
import { WorkFeed } from './work-feed.ts';
import { type Intercept, producerName, WorkerProcesses } from './worker-processes.ts';

const settleMs = 40;
const lookAfterMs = 250;
const unsettledMs = 10_000;
const tickMs = { active: 4, idle: 20 };
const maxExitsAtStart = 2;

interface Look {
  readonly state: DataSnapshot;
  readonly fingerprint: string | undefined;
  readonly mismatch: Mismatch | undefined;
  /** How many effects there had been when it began. */
  readonly effects: number;
  readonly atMs: number;
}

export function run(fixture: Fixture, plan: RunPlan): Promise<RunRecord> {
  return fixture.withRunData((runData) => new Run(fixture, runData, plan).play());
}

/** Starts the workers, hands out the work, and watches until all has come to rest. */
class Run {
  readonly #fixture: Fixture;
  readonly #runData: RunData;
  readonly #plan: RunPlan;
  readonly #timeoutMs: number;
  readonly #over = new AbortController();
  readonly #journal: Journal;
  readonly #workers: WorkerProcesses;
  readonly #jobs: BullMqJobs | undefined;
  readonly #feed: WorkFeed;
  readonly #injector: FaultInjector;
  readonly #waiters = new Map<() => boolean, () => void>();
  #initial: DataSnapshot = new Map();
  #look: Look | undefined;
  #busy = { is: true, atMs: 0 };

  constructor(fixture: Fixture, runData: RunData, plan: RunPlan) {
    const { profile, points, batches } = plan;
    const { signal } = this.#over;
    const fail = (error: unknown): void => this.#over.abort(error);
    const carry: Intercept = (member, request, deliver) =>
      this.#injector.carry(member, request, deliver).catch((error) => {
        fail(error);
        return false;
      });
    const until = (condition: () => boolean): Promise<void> =>
      new Promise((resolve) => this.#waiters.set(condition, resolve));
    const journal = new Journal((step) =>
      profile.isStep(step) || step.item < 0 ? 2 + (profile.counts.get(step.name) ?? 0) : 0,
    );
    const workers = new WorkerProcesses({ fixture, runData, journal, carry, signal, fail });
    const redis = runData.redis?.client;
    const jobs = redis && new BullMqJobs(redis, workers, journal);
    const giveUpAfterMs = points.length > 0 ? 2_000 + 2 * profile.gapMs : Number.POSITIVE_INFINITY;
    const feed = new WorkFeed({
      work: fixture.test.work,
      batches,
      workers,
      jobs,
      journal,
      carry,
      giveUpAfterMs,
      signal,
      fail,
    });
    this.#fixture = fixture;
    this.#runData = runData;
    this.#plan = plan;
    this.#timeoutMs = timeoutOf(fixture.test);
    this.#journal = journal;
    this.#workers = workers;
    this.#jobs = jobs;
    this.#feed = feed;
    this.#injector = new FaultInjector(points, { workers, feed, journal, profile, runData, until });
  }

  async play(): Promise<RunRecord> {
    try {
      if (this.#plan.points.length === 0) this.#initial = await this.#snapshot();
      await this.#workers.start();
      await this.#untilReady();
      if (this.#plan.shiftsSequences) await shiftSequences(this.#runData);
      return this.#record(await this.#untilOver());
    } finally {
      this.#over.abort();
      await Promise.all([this.#workers.close(), this.#jobs?.close()]);
    }
  }

  async #tick(): Promise<void> {
    const journal = this.#journal;
    await sleep(journal.item >= 0 && journal.calmMs < 2 * settleMs ? tickMs.active : tickMs.idle);
    this.#fixture.signal.throwIfAborted();
    this.#over.signal.throwIfAborted();
    if (performance.now() - this.#busy.atMs >= tickMs.idle)
      this.#busy = { is: this.#workers.busy, atMs: performance.now() };
    journal.tick(this.#busy.is);
    await this.#workers.check();
    for (const [condition, resolve] of this.#waiters) if (condition() && this.#waiters.delete(condition)) resolve();
  }

  async #untilReady(): Promise<void> {
    const workers = this.#workers;
    const { work } = this.#fixture.test;
    const untaken = (): string | undefined => {
      const job = work.find((one) => one.kind === 'job' && !workers.consumedQueues.has(queueKeyOf(one)));
      return job?.kind === 'job' ? queueKeyOf(job) : undefined;
    };
    while (!workers.ready || untaken() || this.#injector.holding) {
      await this.#tick();
      const keepsEnding = workers.exits > maxExitsAtStart + this.#plan.points.length;
      if (!keepsEnding && this.#journal.noProgressMs < this.#timeoutMs) continue;
      const late =
        workers.members.findLast(({ group, killed }) => keepsEnding && !group.running && !killed) ??
        workers.members.findLast(({ ready }) => !ready);
      const others =
        workers.consumedQueues.size > 0 ? ` Jobs are taken from ${[...workers.consumedQueues].join(', ')}.` : '';
      const isCalled = work.some((one) => one.kind === 'request' && one.worker === late?.worker);
      let reason = `Nobody takes jobs from ${untaken()} at REDIS_URL.${others}`;
      if (late && keepsEnding)
        reason = `The command of ${late.worker} ${late.group.howItEnded} before it had any work. It must keep running.`;
      else if (late && isCalled) reason = `${late.worker} never listened on PORT, at 127.0.0.1.`;
      else if (late?.peers.size === 0)
        reason = `${late.worker} never connected to DATABASE_URL or REDIS_URL. It must use those, and no server of its own.`;
      const isSlow = !keepsEnding && (isCalled || late?.peers.size === 0);
      throw new (isSlow ? StartTimeout : CommandError)(reason, workers.lastOutput(late ? [late] : undefined));
    }
  }

  /** Resolves to why the work is unfinished, if it is. */
  async #untilOver(): Promise<string | undefined> {
    const [journal, feed, workers] = [this.#journal, this.#feed, this.#workers];
    const { profile } = this.#plan;
    const patience = new Patience(this.#fixture.test, this.#plan, journal, feed, this.#injector);
    await feed.next();
    for (;;) {
      await this.#tick();
      await feed.tend();
      const settled =
        feed.state !== 'busy' && !this.#injector.holding && patience.pollsFoundNothing && !this.#mayBypassProxies();
      if (settled && feed.hasMore) {
        if (patience.everyPollerHasLooked) await feed.next();
        continue;
      }
      const isAtRest = (): boolean =>
        settled &&
        workers.ready &&
        journal.uncommitted.size === 0 &&
        journal.calmMs >= settleMs + (profile.endsWithAnswer ? 0 : profile.pauseMs);
      if (!(isAtRest() || journal.noProgressMs > lookAfterMs) || !(await this.#lookAtData())) continue;

      const isRight = settled && !this.#look?.mismatch && !feed.unanswered;
      if (isRight && isAtRest() && !patience.keepsWatching) return undefined;
      if (journal.progressAtMs - journal.stirredAtMs > 2 * this.#timeoutMs + unsettledMs)
        return 'the data never stops changing';
      if (journal.noProgressMs < patience.limitMs(isRight, this.#look?.mismatch)) continue;
      if (!workers.ready) return feed.unfinished ?? 'the worker does not come up again';
      return isRight ? undefined : feed.unfinished;
    }
  }

  /** A worker that does work without connecting may have done it on its owner's real database. It gets no more. */
  #mayBypassProxies(): boolean {
    const { databases, work } = this.#fixture.test;
    const [first] = work;
    const isSetUp = Object.values(databases).some((setup) => setup.length > 0);
    const hasConnected = this.#workers.members.some(({ peers }) => [...peers].some((peer) => peer in databases));
    if (this.#plan.profile.counts.size > 0 || !isSetUp || hasConnected) return false;
    const neededNoData =
      first?.kind === 'request' && (first.method === 'GET' || this.#feed.answers.some(({ status }) => status >= 400));
    return !neededNoData;
  }

  #snapshot(): Promise<DataSnapshot> {
    return takeSnapshot(this.#runData, this.#fixture.test, this.#end(), this.#workers.consumedQueues);
  }

  #end(): RunEnd {
    const { databases } = this.#runData;
    const { url, sql } = Object.values(databases)[0] as TestDatabase;
    const outside = Object.fromEntries(Object.entries(this.#workers.outside).map(([name, { calls }]) => [name, calls]));
    return { url, sql, databases, outside, answers: this.#feed.answers };
  }

  /** Resolves to whether the latest look at the data is up to date. */
  async #lookAtData(): Promise<boolean> {
    const { effects, uncommitted } = this.#journal;
    const isUpToDate = effects === this.#look?.effects;
    if (performance.now() - (this.#look?.atMs ?? 0) < (isUpToDate ? lookAfterMs : settleMs)) return isUpToDate;
    // The embedded database would end a worker's open transaction to let the tester in.
    const state =
      this.#fixture.embedded && uncommitted.size > 0 ? undefined : await this.#snapshot().catch(unlessLocked);
    const fingerprint = state ? fingerprintOf(state) : this.#look?.fingerprint;
    const mismatch = state
      ? await this.#plan.judge(state, this.#initial, this.#end())
      : { summary: 'a transaction is left open', rows: [], twice: false };
    if (fingerprint !== this.#look?.fingerprint) this.#journal.progress();
    this.#look = { state: state ?? new Map(), fingerprint, mismatch, effects, atMs: performance.now() };
    return true;
  }

  #record(unfinished: string | undefined): RunRecord {
    const { entries, steps, progressAtMs, longestNoProgressMs } = this.#journal;
    const { members } = this.#workers;
    const failedRivalOutput = members.find(
      ({ label, worker, ready, group }) => label !== worker && !ready && !group.running,
    );
    const producers = members.filter(({ worker }) => worker === producerName);
    return {
      points: this.#plan.points,
      quick: this.#plan.quick ?? false,
      entries: [...entries],
      steps,
      injected: this.#injector.injected,
      reached: this.#injector.done,
      initial: this.#initial,
      ending: this.#look?.state ?? new Map(),
      restAtMs: progressAtMs,
      longestNoProgressMs,
      mismatch: this.#look?.mismatch,
      unfinished,
      failedJob: this.#jobs?.describe({ finalToo: true }),
      failedOnPurpose: this.#jobs?.state === 'done',
      peers: new Set(members.flatMap(({ peers }) => [...peers])),
      lastOutput: this.#workers.lastOutput(unfinished?.startsWith(producerName) ? producers : undefined),
      failedRivalOutput: failedRivalOutput?.group.lastOutput(),
      notes: [...(this.#jobs?.notes ?? [])],
    };
  }
}

/** A worker may have a table locked, or be in the middle of replacing it. */
function unlessLocked(error: { code?: string }): undefined {
  if (error.code !== '55P03' && error.code !== '42P01') throw error;
}

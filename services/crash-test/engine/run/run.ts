import { setTimeout as sleep } from 'node:timers/promises';
import { Jobs, queueKeyOf } from '../../adapters/queues/bullmq/jobs.ts';
import type { RunEnd, TestDatabase } from '../../definition/definition.ts';
import { fingerprintOf, shiftSequences, type TableContents, takeSnapshot } from '../compare/snapshot.ts';
import { CommandRefusal, StartTimeout } from '../fixture/commands.ts';
import type { RunData, Stage } from '../fixture/fixture.ts';
import { Saboteur } from './fault-injector.ts';
import { Journal } from './journal.ts';
import { Patience, timeoutOf } from './run-end.ts';
import type { Mismatch, Recording, RunPlan } from './run-plan.ts';
import { Feed } from './work-feed.ts';
import { type Carry, Crew, producerName } from './worker-processes.ts';

const settleMs = 40;
const lookAfterMs = 250;
const unsettledMs = 10_000;
const tickMs = { active: 4, idle: 20 };
const maxExitsAtStart = 2;

interface Look {
  readonly state: TableContents;
  readonly fingerprint: string | undefined;
  readonly mismatch: Mismatch | undefined;
  /** How many effects there had been when it began. */
  readonly effects: number;
  readonly atMs: number;
}

export function run(stage: Stage, plan: RunPlan): Promise<Recording> {
  return stage.withRunData((runData) => new Run(stage, runData, plan).play());
}

/** Starts the workers, hands out the work, and watches until all has come to rest. */
class Run {
  readonly #stage: Stage;
  readonly #runData: RunData;
  readonly #plan: RunPlan;
  readonly #timeoutMs: number;
  readonly #over = new AbortController();
  readonly #journal: Journal;
  readonly #crew: Crew;
  readonly #jobs: Jobs | undefined;
  readonly #feed: Feed;
  readonly #saboteur: Saboteur;
  readonly #waiters = new Map<() => boolean, () => void>();
  #initial: TableContents = new Map();
  #look: Look | undefined;
  #busy = { is: true, atMs: 0 };

  constructor(stage: Stage, runData: RunData, plan: RunPlan) {
    const { rhythm, points, batches } = plan;
    const { signal } = this.#over;
    const fail = (error: unknown): void => this.#over.abort(error);
    const carry: Carry = (member, said, deliver) =>
      this.#saboteur.carry(member, said, deliver).catch((error) => {
        fail(error);
        return false;
      });
    const until = (condition: () => boolean): Promise<void> =>
      new Promise((resolve) => this.#waiters.set(condition, resolve));
    const journal = new Journal((step) =>
      rhythm.isStep(step) || step.item < 0 ? 2 + (rhythm.counts.get(step.name) ?? 0) : 0,
    );
    const crew = new Crew({ stage, runData, journal, carry, signal, fail });
    const redis = runData.redis?.client;
    const jobs = redis && new Jobs(redis, crew, journal);
    const giveUpAfterMs = points.length > 0 ? 2_000 + 2 * rhythm.gapMs : Number.POSITIVE_INFINITY;
    const feed = new Feed({ work: stage.test.work, batches, crew, jobs, journal, carry, giveUpAfterMs, signal, fail });
    this.#stage = stage;
    this.#runData = runData;
    this.#plan = plan;
    this.#timeoutMs = timeoutOf(stage.test);
    this.#journal = journal;
    this.#crew = crew;
    this.#jobs = jobs;
    this.#feed = feed;
    this.#saboteur = new Saboteur(points, { crew, feed, journal, rhythm, runData, until });
  }

  async play(): Promise<Recording> {
    try {
      if (this.#plan.points.length === 0) this.#initial = await this.#snapshot();
      await this.#crew.start();
      await this.#untilReady();
      if (this.#plan.shiftsSequences) await shiftSequences(this.#runData);
      return this.#recording(await this.#untilOver());
    } finally {
      this.#over.abort();
      await Promise.all([this.#crew.close(), this.#jobs?.close()]);
    }
  }

  async #tick(): Promise<void> {
    const journal = this.#journal;
    await sleep(journal.item >= 0 && journal.calmMs < 2 * settleMs ? tickMs.active : tickMs.idle);
    this.#stage.signal.throwIfAborted();
    this.#over.signal.throwIfAborted();
    if (performance.now() - this.#busy.atMs >= tickMs.idle)
      this.#busy = { is: this.#crew.busy, atMs: performance.now() };
    journal.tick(this.#busy.is);
    await this.#crew.check();
    for (const [condition, resolve] of this.#waiters) if (condition() && this.#waiters.delete(condition)) resolve();
  }

  async #untilReady(): Promise<void> {
    const crew = this.#crew;
    const { work } = this.#stage.test;
    const untaken = (): string | undefined => {
      const job = work.find((one) => one.kind === 'job' && !crew.consumedQueues.has(queueKeyOf(one)));
      return job?.kind === 'job' ? queueKeyOf(job) : undefined;
    };
    while (!crew.ready || untaken() || this.#saboteur.holding) {
      await this.#tick();
      const keepsEnding = crew.exits > maxExitsAtStart + this.#plan.points.length;
      if (!keepsEnding && this.#journal.stillMs < this.#timeoutMs) continue;
      const late =
        crew.members.findLast(({ group, killed }) => keepsEnding && !group.running && !killed) ??
        crew.members.findLast(({ ready }) => !ready);
      const others = crew.consumedQueues.size > 0 ? ` Jobs are taken from ${[...crew.consumedQueues].join(', ')}.` : '';
      const isCalled = work.some((one) => one.kind === 'request' && one.worker === late?.worker);
      let reason = `Nobody takes jobs from ${untaken()} at REDIS_URL.${others}`;
      if (late && keepsEnding)
        reason = `The command of ${late.worker} ${late.group.fate} before it had any work. It must keep running.`;
      else if (late && isCalled) reason = `${late.worker} never listened on PORT, at 127.0.0.1.`;
      else if (late?.peers.size === 0)
        reason = `${late.worker} never connected to DATABASE_URL or REDIS_URL. It must use those, and no server of its own.`;
      const isSlow = !keepsEnding && (isCalled || late?.peers.size === 0);
      throw new (isSlow ? StartTimeout : CommandRefusal)(reason, crew.lastWords(late ? [late] : undefined));
    }
  }

  /** Resolves to why the work is unfinished, if it is. */
  async #untilOver(): Promise<string | undefined> {
    const [journal, feed, crew] = [this.#journal, this.#feed, this.#crew];
    const { rhythm } = this.#plan;
    const patience = new Patience(this.#stage.test, this.#plan, journal, feed, this.#saboteur);
    await feed.next();
    for (;;) {
      await this.#tick();
      await feed.tend();
      const settled =
        feed.state !== 'busy' && !this.#saboteur.holding && patience.pollsFoundNothing && !this.#mayBypassProxies();
      if (settled && feed.hasMore) {
        if (patience.everyPollerHasLooked) await feed.next();
        continue;
      }
      const isAtRest = (): boolean =>
        settled &&
        crew.ready &&
        journal.uncommitted.size === 0 &&
        journal.calmMs >= settleMs + (rhythm.endsWithAnswer ? 0 : rhythm.pauseMs);
      if (!(isAtRest() || journal.stillMs > lookAfterMs) || !(await this.#lookAtData())) continue;

      const isRight = settled && !this.#look?.mismatch && !feed.unanswered;
      if (isRight && isAtRest() && !patience.lingers) return undefined;
      if (journal.progressAtMs - journal.stirredAtMs > 2 * this.#timeoutMs + unsettledMs)
        return 'the data never stops changing';
      if (journal.stillMs < patience.limitMs(isRight, this.#look?.mismatch)) continue;
      if (!crew.ready) return feed.unfinished ?? 'the worker does not come up again';
      return isRight ? undefined : feed.unfinished;
    }
  }

  /** A worker that does work without connecting may have done it on its owner's real database. It gets no more. */
  #mayBypassProxies(): boolean {
    const { databases, work } = this.#stage.test;
    const [first] = work;
    const isSetUp = Object.values(databases).some((setup) => setup.length > 0);
    const hasConnected = this.#crew.members.some(({ peers }) => [...peers].some((peer) => peer in databases));
    if (this.#plan.rhythm.counts.size > 0 || !isSetUp || hasConnected) return false;
    const neededNoData =
      first?.kind === 'request' && (first.method === 'GET' || this.#feed.answers.some(({ status }) => status >= 400));
    return !neededNoData;
  }

  #snapshot(): Promise<TableContents> {
    return takeSnapshot(this.#runData, this.#stage.test, this.#end(), this.#crew.consumedQueues);
  }

  #end(): RunEnd {
    const { databases } = this.#runData;
    const { url, sql } = Object.values(databases)[0] as TestDatabase;
    const outside = Object.fromEntries(Object.entries(this.#crew.outside).map(([name, { calls }]) => [name, calls]));
    return { url, sql, databases, outside, answers: this.#feed.answers };
  }

  /** Resolves to whether the latest look at the data is up to date. */
  async #lookAtData(): Promise<boolean> {
    const { effects, uncommitted } = this.#journal;
    const isUpToDate = effects === this.#look?.effects;
    if (performance.now() - (this.#look?.atMs ?? 0) < (isUpToDate ? lookAfterMs : settleMs)) return isUpToDate;
    // The embedded database would end a worker's open transaction to let the tester in.
    const state = this.#stage.embedded && uncommitted.size > 0 ? undefined : await this.#snapshot().catch(unlessLocked);
    const fingerprint = state ? fingerprintOf(state) : this.#look?.fingerprint;
    const mismatch = state
      ? await this.#plan.judge(state, this.#initial, this.#end())
      : { summary: 'a transaction is left open', rows: [], twice: false };
    if (fingerprint !== this.#look?.fingerprint) this.#journal.progress();
    this.#look = { state: state ?? new Map(), fingerprint, mismatch, effects, atMs: performance.now() };
    return true;
  }

  #recording(unfinished: string | undefined): Recording {
    const { entries, steps, progressAtMs, longestStillMs } = this.#journal;
    const { members } = this.#crew;
    const stillborn = members.find(({ label, worker, ready, group }) => label !== worker && !ready && !group.running);
    const producers = members.filter(({ worker }) => worker === producerName);
    return {
      points: this.#plan.points,
      hasty: this.#plan.hasty ?? false,
      entries: [...entries],
      steps,
      blows: this.#saboteur.blows,
      reached: this.#saboteur.done,
      initial: this.#initial,
      ending: this.#look?.state ?? new Map(),
      restAtMs: progressAtMs,
      longestStillMs,
      mismatch: this.#look?.mismatch,
      unfinished,
      failedJob: this.#jobs?.describe({ finalToo: true }),
      failedOnPurpose: this.#jobs?.state === 'done',
      peers: new Set(members.flatMap(({ peers }) => [...peers])),
      lastWords: this.#crew.lastWords(unfinished?.startsWith(producerName) ? producers : undefined),
      stillborn: stillborn?.group.lastWords(),
      notes: [...(this.#jobs?.notes ?? [])],
    };
  }
}

/** A worker may have a table locked, or be in the middle of replacing it. */
function unlessLocked(error: { code?: string }): undefined {
  if (error.code !== '55P03' && error.code !== '42P01') throw error;
}

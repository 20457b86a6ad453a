import { setTimeout as sleep } from 'node:timers/promises';
import { unconfined } from '../../../../shared/host/sandbox/shared-network.ts';
import { formatDuration } from '../../../../shared/report/figures.ts';
import { findsOwnWork, requestsOf, type TestDatabase } from '../../definition/definition.ts';
import { type Mismatch, plainMismatch, reusedKeyIn } from '../compare/comparison.ts';
import { type DataSnapshot, emptySnapshot, fingerprintsOf, takeSnapshot } from '../compare/snapshot.ts';
import { CommandError, StartTimeout } from '../fixture/commands.ts';
import type { Fixture, RunData } from '../fixture/fixture.ts';
import { FastForward, fastForwardsMs } from './fast-forward.ts';
import { FaultInjector } from './fault-injector.ts';
import { interruptsWork } from './injection-point.ts';
import { Journal } from './journal.ts';
import type { Situation } from './run-end.ts';
import { decide, timeoutOf, timing } from './run-end.ts';
import type { RunPlan, RunRecord } from './run-plan.ts';
import { TimeJumps } from './time-jumps.ts';
import { WorkFeed } from './work-feed.ts';
import type { Intercept } from './worker-processes.ts';
import { producerName, WorkerProcesses } from './worker-processes.ts';

const tickMs = { active: 4, idle: 20 };
const maxExitsAtStart = 2;
const startWithinMs = 20_000;

/** One reading of the data. */
interface DataReading {
  readonly snapshot: DataSnapshot;
  readonly mismatch: Mismatch | undefined;
  /** How many lasting effects there had been when the reading began. */
  readonly effects: number;
  readonly atMs: number;
}

/** A test's own `expect` names no rows that differ, so any of them may be half done. */
const mayBeHalfDone = (mismatch: Mismatch | undefined): boolean =>
  mismatch !== undefined &&
  (mismatch.differences.length === 0 || mismatch.differences.some(({ isHalfDone }) => isHalfDone));

export function run(fixture: Fixture, plan: RunPlan): Promise<RunRecord> {
  const journal = new Journal(plan.profile);
  return fixture.withRunData(journal, (data) => new Run(fixture, data, journal, plan).play());
}

/** Starts the workers, hands out the work, and does what `decide` in `run-end.ts` says until the run is over. */
class Run {
  readonly #fixture: Fixture;
  readonly #data: RunData;
  readonly #plan: RunPlan;
  readonly #journal: Journal;
  readonly #over = new AbortController();
  readonly #workers: WorkerProcesses;
  readonly #feed: WorkFeed;
  readonly #time: TimeJumps;
  readonly #fastForward: FastForward;
  readonly #injector: FaultInjector;
  readonly #waiters = new Map<() => boolean, () => void>();
  #initial = emptySnapshot;
  #reading: DataReading | undefined;
  #fingerprints = new Map<string, string>();
  #changedLast = '';
  #busy = { is: true, atMs: 0 };

  constructor(fixture: Fixture, data: RunData, journal: Journal, plan: RunPlan) {
    const fail = (error: unknown): void => this.#over.abort(error);
    const intercept: Intercept = (from, request, deliver) =>
      this.#injector.intercept(from, request, deliver).catch((error) => {
        fail(error);
        return false;
      });
    const until = (condition: () => boolean): Promise<void> =>
      new Promise((resolve) => this.#waiters.set(condition, resolve));
    const context = { fixture, data, journal, intercept, signal: this.#over.signal, fail };
    this.#fixture = fixture;
    this.#data = data;
    this.#plan = plan;
    this.#journal = journal;
    this.#workers = new WorkerProcesses(context, Boolean(plan.fastForwardMs));
    this.#fastForward = new FastForward(journal, this.#workers);
    this.#feed = new WorkFeed(context, this.#workers, plan);
    this.#time = new TimeJumps(plan.time ?? { horizonMs: 0, fixedTimesMs: [] }, context, () =>
      this.#workers.restartFinished(),
    );
    this.#injector = new FaultInjector(plan, {
      ...context,
      workers: this.#workers,
      feed: this.#feed,
      time: this.#time,
      fastForward: this.#fastForward,
      until,
    });
  }

  async play(): Promise<RunRecord> {
    try {
      this.#journal.progress();
      await this.#start();
      return this.#record(await this.#untilOver());
    } finally {
      this.#over.abort();
      await this.#workers.close();
    }
  }

  async #start(): Promise<void> {
    const { test } = this.#fixture;
    const { points, shiftsSequencesBy } = this.#plan;
    const readInitial = async (): Promise<void> => {
      if (points.length === 0) this.#initial = (await this.#snapshot()) ?? emptySnapshot;
    };
    const shiftSequences = async (): Promise<void> => {
      if (shiftsSequencesBy) await this.#data.each((session) => session.shiftSequences?.(shiftsSequencesBy));
    };
    // A worker that finds its own work begins as soon as the data is there: at its start, or with the seed.
    const beginsAtStart = findsOwnWork(test) && test.seed.length === 0;
    await readInitial();
    await shiftSequences();
    if (beginsAtStart) await this.#feed.next();
    await this.#workers.start();
    await this.#untilReady();
    // The worker may have made sequences of its own as it started.
    if (!beginsAtStart) await shiftSequences();
    if (findsOwnWork(test)) await this.#feed.next();
    await this.#feed.seed();
    if (test.seed.length > 0 && !findsOwnWork(test)) await readInitial();
    this.#journal.progress();
    await this.#feed.next();
  }

  async #tick(): Promise<void> {
    const { clock, item } = this.#journal;
    const isActive = item >= 0 && clock.idleMs < 2 * timing.restMs && !this.#workers.isAnyStarting;
    await sleep(isActive ? tickMs.active : tickMs.idle);
    this.#fixture.signal.throwIfAborted();
    this.#over.signal.throwIfAborted();
    this.#plan.signal?.throwIfAborted();
    if (clock.now() - this.#busy.atMs >= tickMs.idle) this.#busy = { is: this.#workers.busy, atMs: clock.now() };
    clock.tick({ workersBusy: this.#busy.is, awaitsServer: this.#journal.inFlight > 0 });
    await this.#workers.updateReadiness();
    for (const [condition, resolve] of this.#waiters) if (condition() && this.#waiters.delete(condition)) resolve();
  }

  async #untilReady(): Promise<void> {
    const workers = this.#workers;
    const { test } = this.#fixture;
    const jobs = test.work.filter((work) => work.kind === 'job');
    const unconsumed = (): string | undefined => this.#data.jobQueue?.describeUnconsumed(jobs);
    // Once a fault has landed, a worker that does not come up is a failure of that run, and no mistake in the test.
    while ((!workers.ready || unconsumed()) && this.#injector.injected.length === 0) {
      await this.#tick();
      const keepsEnding = workers.exits > maxExitsAtStart;
      const isLate = this.#journal.clock.noProgressMs >= (test.timeoutMs ?? startWithinMs) && !this.#plan.isDebugged;
      if (!keepsEnding && !isLate) continue;
      const ended = workers.all.findLast(({ running, killed }) => keepsEnding && !running && !killed);
      const late = ended ?? workers.all.findLast(({ ready }) => !ready);
      const output = workers.lastOutput(late ? [late] : undefined);
      if (ended) {
        const reason = `The command of ${ended.worker} ${ended.group.howItEnded} before it had any work. It must keep running.`;
        throw new CommandError(reason, output);
      }
      if (requestsOf(test).some(({ worker }) => worker === late?.worker))
        throw new StartTimeout(
          `${late?.worker} never listened on PORT, at localhost. If it has a port of its own, give that as "port: 3000".`,
          output,
        );
      if (late?.peers.size === 0) {
        const reason = `${late.worker} never connected to DATABASE_URL or REDIS_URL. It must use those, and no server of its own.`;
        throw new StartTimeout(reason, output);
      }
      throw new CommandError(unconsumed() ?? `${late?.worker} never stopped starting up.`, output);
    }
  }

  /** Resolves to why the work is unfinished, if it is. */
  async #untilOver(): Promise<string | undefined> {
    const { profile, points, quick = false, keepsWatching, isDebugged } = this.#plan;
    const { test } = this.#fixture;
    const rules = {
      test,
      baseline: profile,
      hasFaults: points.length > 0,
      interruptsWork: interruptsWork(points),
      quick,
      keepsWatching,
      isDebugged,
    };
    const feed = this.#feed;
    let showsWhatTimeDoes = this.#plan.jumpAtEndMs !== undefined;
    for (;;) {
      await this.#tick();
      if (this.#plan.endsIfFastForwardHasEffects && this.#fastForward.hadEffects) return undefined;
      await feed.update();
      let decision = decide(this.#situation(), this.#journal.clock, rules);
      if (decision === 'read-data') {
        await this.#readData();
        decision = decide(this.#situation(), this.#journal.clock, rules);
      }
      if (decision === 'hand-out-next-item') await feed.next();
      if (decision === 'pass-time') await this.#time.jump();
      if (decision === 'fast-forward') await this.#fastForwardOneTurn();
      if (decision === 'end-outage') this.#injector.endOutage();
      if (decision === 'ended-well') {
        if (!showsWhatTimeDoes || !(await this.#passTimeAtEnd())) return undefined;
        showsWhatTimeDoes = false;
      }
      if (decision === 'never-settles')
        return `the data never stops changing, and the last change was to \`${this.#changedLast}\``;
      if (decision === 'loops-too-long')
        return `a loop of statements does not end within ${formatDuration(timing.longLoopTimeouts * timeoutOf(test))}, which a higher timeout would extend`;
      if (decision === 'timed-out')
        return feed.unfinished ?? (this.#workers.ready ? undefined : 'the worker does not come up again');
    }
  }

  /** Resolves to whether anything can come of it. */
  async #passTimeAtEnd(): Promise<boolean> {
    const { jumpAtEndMs } = this.#plan;
    if (jumpAtEndMs) await this.#time.jump(jumpAtEndMs);
    while (this.#fastForwardState() === 'possible') {
      await this.#fastForwardOneTurn();
      await this.#tick();
      this.#journal.progress();
    }
    return this.#time.madeMs.length > 0 || this.#fastForward.totalMs > 0;
  }

  async #fastForwardOneTurn(): Promise<void> {
    await this.#fastForward.turn(this.#fastForwardUntilMs);
    // The next try of a request may carry a signature or a token that is valid only for some minutes.
    if (this.#feed.unfinished) await this.#fastForward.restoreDate();
  }

  get #fastForwardUntilMs(): number {
    const { fastForwardMs = 0, recoveryMs } = this.#plan;
    // In an outage each sweep brings another attempt, but time must be left for a sweep after it.
    if (this.#injector.isInOutage) return recoveryMs ? fastForwardMs / 2 : 0;
    // What was skipped while a worker was held does not count, since that worker's clock stood still.
    return this.#injector.injected.reduce((sum, { hold }) => sum + (hold?.fastForwardedMs ?? 0), fastForwardMs);
  }

  #fastForwardState(): Situation['fastForward'] {
    if (!this.#plan.fastForwardMs) return 'impossible';
    if (this.#fastForward.totalMs < this.#fastForwardUntilMs)
      return this.#fastForward.isPossible ? 'possible' : 'impossible';
    return this.#plan.fastForwardMs === fastForwardsMs[0] ? 'complete' : 'impossible';
  }

  #situation(): Situation {
    const [feed, journal] = [this.#feed, this.#journal];
    const { mismatch, effects, atMs = Number.NEGATIVE_INFINITY } = this.#reading ?? {};
    return {
      work: this.#mayBypassProxies() && feed.state === 'done' ? 'busy' : feed.state,
      hasMoreWork: feed.hasMore,
      awaitsAnswer: feed.awaitsAnswer,
      workersReady: this.#workers.ready,
      peers: this.#workers.peers,
      isHeld: this.#injector.isHolding,
      isInOutage: this.#injector.isInOutage,
      canPassTime: this.#plan.points.length > 0 && this.#time.canJump,
      mayBeSwept: this.#plan.profile.actsUnprompted || mayBeHalfDone(mismatch),
      hasPassedTime: this.#time.madeMs.length > 0,
      fastForward: this.#fastForwardState(),
      hasLookedAgain: journal.lastStepAtMs > journal.clock.progressAtMs || this.#workers.allFinished,
      hasUncommittedWrites: this.#data.sessions.some(({ hasUncommittedWrites }) => hasUncommittedWrites),
      pollsFoundNothing: journal.pollsFoundNothing,
      owesEffects: journal.owesEffects,
      faults: this.#injector.progress,
      data: {
        is: mismatch ? (mismatch.twice ? 'doubled' : 'wrong') : 'right',
        atMs,
        isStale: effects !== journal.effects,
      },
    };
  }

  /** With no sandbox, a worker that does its first item without connecting may have used a real database. It gets no second. */
  #mayBypassProxies(): boolean {
    const { test, commands } = this.#fixture;
    if (commands.sandboxes !== unconfined || this.#plan.profile.counts.size > 0) return false;
    const [first] = test.work;
    const isSetUp = Object.values(test.databases).some((setup) => setup.length > 0);
    const hasConnected = [...this.#workers.peers].some((peer) => peer in test.databases);
    const neededNoData =
      first?.kind === 'request' && (first.method === 'GET' || this.#feed.answers.some(({ status }) => status >= 400));
    return isSetUp && !hasConnected && !neededNoData;
  }

  #snapshot(): Promise<DataSnapshot | undefined> {
    const history = {
      jumpsMs: [...this.#time.madeMs],
      fastForwardedMs: this.#fastForward.totalMs,
      failedAttempts: this.#injector.failedAttempts,
    };
    return takeSnapshot(this.#data, this.#feed.answers, this.#fixture.test.ignore, history);
  }

  async #readData(): Promise<void> {
    const { effects, clock } = this.#journal;
    const { databases, outside } = this.#data;
    const { url, sql } = Object.values(databases)[0] as TestDatabase;
    const snapshot = await this.#snapshot();
    const mismatch = snapshot
      ? (reusedKeyIn(snapshot) ??
        (await this.#plan.judge(snapshot, this.#initial, {
          url,
          sql,
          databases,
          outside,
          answers: this.#feed.answers,
        })))
      : plainMismatch('a transaction is left open');
    if (snapshot) await this.#noteChangeIn(snapshot);
    this.#reading = { snapshot: snapshot ?? emptySnapshot, mismatch, effects, atMs: clock.now() };
  }

  async #noteChangeIn(snapshot: DataSnapshot): Promise<void> {
    const [before, after] = [this.#fingerprints, fingerprintsOf(snapshot)];
    const changed = [...before.keys(), ...after.keys()].find((table) => before.get(table) !== after.get(table));
    this.#fingerprints = after;
    if (changed === undefined) return;
    this.#changedLast = changed;
    this.#journal.progress();
    if (snapshot.fastForwardedMs === 0) return;
    await this.#fastForward.restoreDate();
    // A sweep may have put the work off until a later time.
    this.#time.startSmallAgain();
  }

  #record(unfinished: string | undefined): RunRecord {
    const { entries, steps, clock } = this.#journal;
    const { jobQueue } = this.#data;
    const { all } = this.#workers;
    const failedRival = all.find(
      ({ label, worker, ready, running, group }) => label !== worker && !ready && !running && !group.succeeded,
    );
    const producers = all.filter(({ worker }) => worker === producerName);
    return {
      points: this.#plan.points,
      quick: this.#plan.quick ?? false,
      recoveryMs: this.#plan.recoveryMs ?? 0,
      entries: [...entries],
      steps,
      injected: this.#injector.injected,
      reached: this.#injector.progress === 'all-injected',
      initial: this.#initial,
      ending: this.#reading?.snapshot ?? emptySnapshot,
      restAtMs: clock.progressAtMs,
      longestNoProgressMs: clock.longestNoProgressMs,
      fastForwardHadEffects: this.#fastForward.hadEffects,
      hasFiredEveryTimer: this.#fastForwardState() === 'complete',
      mismatch: this.#reading?.mismatch,
      unfinished,
      failedJob: jobQueue?.describeUnfinished({ includeFinal: true }),
      failedOnPurpose: jobQueue?.state === 'done',
      peers: this.#workers.peers,
      lastOutput: this.#workers.lastOutput(this.#feed.producerFails ? producers : undefined),
      failedRivalOutput: failedRival?.group.lastOutput(),
      diedOfSigterm: this.#injector.diedOfSigterm,
      notes: [...(jobQueue?.notes ?? [])],
    };
  }
}

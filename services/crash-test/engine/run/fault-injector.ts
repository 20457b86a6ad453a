import { type InterceptedRequest, type RequestOutcome, shorten } from '../../adapters/proxy.ts';
import { redisPeer } from '../../adapters/redis/proxy.ts';
import type { RunData } from '../fixture/fixture.ts';
import type { InjectionPoint } from './injection-point.ts';
import { type Journal, nameOf, type Step, type WorkerRequest } from './journal.ts';
import { StepCounter, type StepProfile } from './step-profile.ts';
import type { WorkFeed } from './work-feed.ts';
import type { WorkerProcess, WorkerProcesses } from './worker-processes.ts';

/** A fault that has landed. */
export interface InjectedFault {
  readonly point: InjectionPoint;
  readonly at: WorkerRequest;
  /** Its place in the journal. */
  readonly entry: number;
}

export interface Scene {
  readonly workers: WorkerProcesses;
  readonly feed: WorkFeed;
  readonly journal: Journal;
  readonly profile: StepProfile;
  readonly runData: RunData;
  /** Resolves at the first tick of the run at which the condition holds. */
  until(condition: () => boolean): Promise<void>;
}

const calmMs = 40;
/** A rival that spins on a lock is never calm. */
const longestHoldMs = 1_500;
const longestStartMs = 20_000;

/** Sees every step of a run, and lands its faults, one after another. */
export class FaultInjector {
  readonly injected: InjectedFault[] = [];
  /** A worker is being held at a step. */
  holding = false;
  readonly #points: readonly InjectionPoint[];
  readonly #scene: Scene;
  #heldAtMs = 0;
  #counter = new StepCounter();
  /** A rival never started, so its fault did not really land. */
  #missed = false;
  /** While this is set, nobody's step goes on. */
  #gate: Promise<unknown> | undefined;

  constructor(points: readonly InjectionPoint[], scene: Scene) {
    this.#points = points.filter(({ step }) => step);
    this.#scene = scene;
  }

  get done(): boolean {
    return this.injected.length === this.#points.length && !this.#missed;
  }

  async carry(
    member: WorkerProcess,
    intercepted: InterceptedRequest,
    deliver: () => Promise<RequestOutcome | undefined>,
  ): Promise<boolean> {
    const { journal } = this.#scene;
    const { worker, label: process } = member;
    await this.#gate;
    if (member.killed) return false;
    const request: WorkerRequest = {
      ...intercepted,
      name: nameOf(worker, intercepted),
      worker,
      process,
      item: journal.item,
    };
    const early = this.#due(request, this.#counter.next(request));
    if (early && early.way !== 'after' && !(await this.#strike(early, member, request))) return false;

    const carried = this.#deliver(member, request, deliver);
    // A job that is added just before the wipe wakes its consumer, who must not get to it first.
    if (early?.fault === 'wipe-broker' && request.wire === 'redis' && !request.blocks)
      this.#gate = Promise.allSettled([carried]);
    return carried;
  }

  async #deliver(
    member: WorkerProcess,
    request: WorkerRequest,
    deliver: () => Promise<RequestOutcome | undefined>,
  ): Promise<boolean> {
    const { journal, profile } = this.#scene;
    const outcome = await (request.blocks ? deliver() : journal.awaits(deliver()));
    if (!outcome) return false;
    // A blocked request may be answered many items later.
    const step: Step = {
      ...request,
      ...outcome,
      item: request.blocks ? journal.item : request.item,
      atMs: performance.now(),
    };
    journal.record(step);
    const late = profile.isStep(step) ? this.#due(step, this.#counter.count(step)) : undefined;
    return late?.way === 'after' ? this.#strike(late, member, step) : !member.killed;
  }

  #due({ name }: WorkerRequest, count: number): InjectionPoint | undefined {
    const point = this.#points[this.injected.length];
    return !this.holding && point?.step?.name === name && point.step.count === count ? point : undefined;
  }

  /** Resolves to whether the connection goes on. */
  async #strike(point: InjectionPoint, member: WorkerProcess, at: WorkerRequest): Promise<boolean> {
    const { journal } = this.#scene;
    const landed = (where: string, text: string): void => {
      this.injected.push({ point, at, entry: journal.entries.length });
      this.#counter = new StepCounter();
      journal.note('fault', where, text);
      journal.progress();
    };
    const what = at.wire === 'caller' ? `its answer, ${at.text}` : shorten(at.text, 200);
    this.holding = true;
    this.#heldAtMs = performance.now();
    try {
      if (point.fault === 'kill') {
        // Whatever the worker does not wait for, such as its acknowledgement, gets ahead of the step.
        await this.#untilCalm(calmMs);
        landed(
          member.label,
          `SIGKILL, before ${point.way === 'after' ? 'it hears the answer' : `this arrives: ${what}`}`,
        );
        await this.#scene.workers.kill(member);
      } else if (point.fault === 'cut') {
        landed(member.label, `the connection ends before this arrives: ${what}`);
      } else if (point.fault === 'lost-answer') {
        landed(member.label, 'the connection ends, and the answer is lost');
      } else if (point.fault === 'wipe-broker') {
        landed(redisPeer, 'Redis loses all that it holds');
        this.#gate = this.#scene.runData.redis?.client.flushall();
        await this.#gate;
      } else {
        landed(member.label, `${member.label} stalls before this: ${what}`);
        await this.#letRivalRun(point, member);
        journal.note('repair', member.label, `${member.label} goes on`);
      }
    } finally {
      this.holding = false;
    }
    return point.fault === 'rival' || point.fault === 'wipe-broker';
  }

  async #letRivalRun({ way }: InjectionPoint, holder: WorkerProcess): Promise<void> {
    const { workers, feed, journal, profile } = this.#scene;
    const rival = await workers.launch(holder.worker, `second ${holder.worker}`);
    // Its migrations may have to wait for the holder's locks.
    const started = await this.#untilOrLocked(() => rival.ready || !rival.group.running, longestStartMs);
    this.#missed ||= !started;
    if (!rival.ready) return;
    journal.note('repair', rival.label, `a second ${holder.worker} has started`);
    await (way === 'same' ? feed.share(holder, rival) : feed.next(rival));
    const quietMs = calmMs + (profile.pollsForWork.size > 0 ? profile.gapMs * 2 : profile.pauseMs);
    await this.#untilCalm(quietMs, () => !feed.isInHandOf(rival));
  }

  async #untilCalm(forMs: number, isDone = (): boolean => true): Promise<void> {
    const { journal } = this.#scene;
    await this.#untilOrLocked(
      () => journal.calmMs >= forMs && journal.inFlight === 0 && isDone(),
      forMs + longestHoldMs,
    );
    journal.progress();
  }

  /** Resolves to false if, in that time, the condition did not come to hold and nobody came to wait for the holder. */
  async #untilOrLocked(condition: () => boolean, withinMs: number): Promise<boolean> {
    const { journal, runData, until } = this.#scene;
    const isOverdue = (): boolean => journal.noProgressMs >= withinMs;
    journal.calmMs = 0;
    journal.progress();
    do await until(() => condition() || isOverdue() || (journal.inFlight > 0 && journal.calmMs >= calmMs / 4));
    while (!condition() && !isOverdue() && !(await waitsForHolder(runData, performance.now() - this.#heldAtMs)));
    return !isOverdue();
  }
}

// Others take and give up locks all the while. Only a session that has been silent since the hold began keeps its own.
const blockedByHolder = `
  SELECT FROM pg_stat_activity AS waiter
  JOIN pg_stat_activity AS blocker ON blocker.pid = ANY (pg_blocking_pids(waiter.pid))
  WHERE waiter.datname = current_database() AND waiter.wait_event_type = 'Lock'
    AND blocker.state_change < clock_timestamp() - $1 * interval '1 millisecond'`;

async function waitsForHolder({ databases }: RunData, heldMs: number): Promise<boolean> {
  const found = await Promise.all(Object.values(databases).map(({ sql }) => sql(blockedByHolder, [heldMs])));
  return found.flat().length > 0;
}

import { shorten } from '../../../../shared/report/figures.ts';
import type { InterceptedRequest, RequestOutcome } from '../../adapters/adapter.ts';
import type { InjectionPoint } from './injection-point.ts';
import { nameOf } from './journal.ts';
import type { Situation } from './run-end.ts';
import type { InjectedFault, RunPlan } from './run-plan.ts';
import type { Step, StepProfile, WorkerRequest } from './step-profile.ts';
import { StepCounter } from './step-profile.ts';
import type { WorkFeed } from './work-feed.ts';
import type { RunContext, WorkerProcess, WorkerProcesses } from './worker-processes.ts';

export interface InjectorContext extends RunContext {
  readonly workers: WorkerProcesses;
  readonly feed: WorkFeed;
  /** Resolves at the first tick of the run at which the condition holds. */
  until(condition: () => boolean): Promise<void>;
}

const idleMs = 40;
/** The longest that a worker is held for a rival's sake. A rival that keeps retrying a lock never becomes idle. */
const longestHoldMs = 1_500;
const longestStartMs = 20_000;

/** Sees every step of a run, and injects its faults, one after another. */
export class FaultInjector {
  readonly injected: InjectedFault[] = [];
  /** A worker is being held at a step. */
  isHolding = false;
  readonly #points: readonly InjectionPoint[];
  readonly #profile: StepProfile;
  readonly #context: InjectorContext;
  #heldAtMs = 0;
  #counter = new StepCounter();
  /** A rival never started, so its fault was not really injected. */
  #missed = false;
  /** While this is set, nobody's step goes on. */
  #gate: Promise<unknown> | undefined;

  constructor({ points, profile }: RunPlan, context: InjectorContext) {
    this.#points = points.filter(({ step }) => step);
    this.#profile = profile;
    this.#context = context;
  }

  get progress(): Situation['faults'] {
    if (this.injected.length === this.#points.length && !this.#missed) return 'all-injected';
    return this.injected.length > 0 ? 'some-injected' : 'none-injected';
  }

  async intercept(
    process: WorkerProcess,
    intercepted: InterceptedRequest,
    deliver: () => Promise<RequestOutcome | undefined>,
  ): Promise<boolean> {
    const { journal } = this.#context;
    const { worker, label } = process;
    await this.#gate;
    if (process.killed) return false;
    const request: WorkerRequest = {
      ...intercepted,
      name: nameOf(worker, intercepted),
      worker,
      process: label,
      item: journal.item,
    };
    const early = this.#due(request, this.#counter.next(request));
    if (early && early.way !== 'after' && !(await this.#inject(early, process, request))) return false;

    const carried = this.#deliver(process, request, deliver);
    // A job that is added just before the wipe wakes its consumer, who must not get to it first.
    if (early?.fault === 'wipe-broker' && request.toBroker && !request.blocks)
      this.#gate = Promise.allSettled([carried]);
    return carried;
  }

  async #deliver(
    process: WorkerProcess,
    request: WorkerRequest,
    deliver: () => Promise<RequestOutcome | undefined>,
  ): Promise<boolean> {
    const { journal } = this.#context;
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
    const late = this.#profile.isStep(step) ? this.#due(step, this.#counter.count(step)) : undefined;
    return late?.way === 'after' ? this.#inject(late, process, step) : !process.killed;
  }

  #due({ name }: WorkerRequest, count: number): InjectionPoint | undefined {
    const point = this.#points[this.injected.length];
    return !this.isHolding && point?.step?.name === name && point.step.count === count ? point : undefined;
  }

  /** Resolves to whether the connection goes on. */
  async #inject(point: InjectionPoint, process: WorkerProcess, at: WorkerRequest): Promise<boolean> {
    const { journal } = this.#context;
    const record = (where: string, text: string): void => {
      this.injected.push({ point, at, entry: journal.entries.length });
      this.#counter = new StepCounter();
      journal.note('fault', where, text);
      journal.progress();
      journal.clock.sawInput();
    };
    const what = at.wire === 'caller' ? `its answer, ${at.text}` : shorten(at.text, 200);
    this.isHolding = true;
    this.#heldAtMs = performance.now();
    try {
      if (point.fault === 'kill') {
        // Whatever the worker does not wait for, such as its acknowledgement, gets ahead of the step.
        await this.#untilIdle(idleMs);
        record(
          process.label,
          `SIGKILL, before ${point.way === 'after' ? 'it hears the answer' : `this arrives: ${what}`}`,
        );
        await this.#context.workers.kill(process);
      } else if (point.fault === 'cut') {
        record(process.label, `the connection ends before this arrives: ${what}`);
      } else if (point.fault === 'lost-answer') {
        record(process.label, 'the connection ends, and the answer is lost');
      } else if (point.fault === 'wipe-broker') {
        const broker = this.#context.data.jobQueue?.peer ?? '';
        record(broker, `${broker} loses all that it holds`);
        this.#gate = this.#context.data.each((session) => session.wipe?.());
        await this.#gate;
      } else {
        record(process.label, `${process.label} stalls before this: ${what}`);
        await this.#letRivalRun(point, process);
        journal.note('repair', process.label, `${process.label} goes on`);
      }
    } finally {
      this.isHolding = false;
    }
    return point.fault === 'rival' || point.fault === 'wipe-broker';
  }

  async #letRivalRun({ way }: InjectionPoint, holder: WorkerProcess): Promise<void> {
    const { workers, feed, journal } = this.#context;
    const rival = await workers.launch(holder.worker, `second ${holder.worker}`);
    // Its migrations may have to wait for the holder's locks.
    const started = await this.#untilOrLocked(() => rival.ready || !rival.group.running, longestStartMs);
    this.#missed ||= !started;
    if (!rival.ready) return;
    journal.note('repair', rival.label, `a second ${holder.worker} has started`);
    await (way === 'same' ? feed.share(holder, rival) : feed.next(rival));
    const quietMs = idleMs + (this.#profile.pollsForWork.size > 0 ? this.#profile.gapMs * 2 : this.#profile.pauseMs);
    await this.#untilIdle(quietMs, () => !feed.isInHandOf(rival));
  }

  async #untilIdle(forMs: number, isDone = (): boolean => true): Promise<void> {
    const { journal } = this.#context;
    await this.#untilOrLocked(
      () => journal.clock.idleMs >= forMs && journal.inFlight === 0 && isDone(),
      forMs + longestHoldMs,
    );
    journal.progress();
  }

  /** Resolves to false if, in that time, the condition did not come to hold and nobody came to wait for the holder. */
  async #untilOrLocked(condition: () => boolean, withinMs: number): Promise<boolean> {
    const { journal, until } = this.#context;
    const isOverdue = (): boolean => journal.clock.noProgressMs >= withinMs;
    journal.clock.sawActivity();
    journal.progress();
    do await until(() => condition() || isOverdue() || (journal.inFlight > 0 && journal.clock.idleMs >= idleMs / 4));
    while (!condition() && !isOverdue() && !(await this.#someoneWaitsForHolder()));
    return !isOverdue();
  }

  async #someoneWaitsForHolder(): Promise<boolean> {
    const heldMs = performance.now() - this.#heldAtMs;
    return (await this.#context.data.each((session) => session.hasLockWaiter?.(heldMs))).includes(true);
  }
}

import { shorten } from '../../../../shared/report/figures.ts';
import type { Deliver, DeliveryChange, InterceptedRequest, RequestOutcome } from '../../adapters/adapter.ts';
import { findsOwnWork } from '../../definition/definition.ts';
import { Hold, type InjectorContext, idleMs } from './holds.ts';
import type { InjectionPoint } from './injection-point.ts';
import { nameOf } from './journal.ts';
import type { Situation } from './run-end.ts';
import type { InjectedFault, RunPlan } from './run-plan.ts';
import { shutDown } from './shutdown.ts';
import { type Step, StepCounter, type WorkerRequest } from './step-profile.ts';
import type { WorkerProcess } from './worker-processes.ts';

/** An outage ends after this many failures, unless the worker gives up sooner. */
export const longestOutage = 12;

/** What becomes of the request at which a fault has landed. */
type Fate = 'goes-on' | 'connection-ends' | NonNullable<DeliveryChange['refusal']>;

/** Sees every step of a run, and injects its faults, one after another. */
export class FaultInjector {
  readonly injected: InjectedFault[] = [];
  /** How many attempts at the work the faults have made fail. */
  failedAttempts = 0;
  diedOfSigterm = false;
  readonly #plan: RunPlan;
  readonly #points: readonly InjectionPoint[];
  readonly #context: InjectorContext;
  #counter = new StepCounter();
  #missed = false;
  /** While this is set, nobody's step goes on. */
  #gate: Promise<unknown> | undefined;
  #hold: Hold | undefined;
  #outage: { readonly of: WorkerRequest; failures: number } | undefined;

  constructor(plan: RunPlan, context: InjectorContext) {
    this.#plan = plan;
    this.#points = plan.points.filter(({ step }) => step);
    this.#context = context;
  }

  get progress(): Situation['faults'] {
    if (this.injected.length === this.#points.length && !this.#missed) return 'all-injected';
    return this.injected.length > 0 ? 'some-injected' : 'none-injected';
  }

  /** A worker is being held at a step. */
  get isHolding(): boolean {
    return this.#hold !== undefined;
  }

  get isInOutage(): boolean {
    return this.#outage !== undefined;
  }

  endOutage(): void {
    const { journal, time } = this.#context;
    journal.note('repair', this.#outage?.of.peer ?? '', 'the outage is over');
    journal.progress();
    journal.retryAll();
    time.startSmallAgain();
    time.isInOutage = false;
    this.#outage = undefined;
  }

  /** Resolves to whether the worker gets an answer. */
  async intercept(process: WorkerProcess, intercepted: InterceptedRequest, deliver: Deliver): Promise<boolean> {
    const { journal } = this.#context;
    const { worker, label } = process;
    await this.#gate;
    if (intercepted.action === 'subscribe') await this.#hold?.holdSubscription();
    const stall = intercepted.role === 'own' && this.#hold?.stallOf(process);
    if (stall) await stall;
    if (process.killed) return false;
    const request: WorkerRequest = {
      ...intercepted,
      name: nameOf(worker, intercepted),
      worker,
      process: label,
      item: journal.item,
    };
    if (this.#failsInOutage(request)) return this.#deliver(process, request, () => deliver({ refusal: 'fail' }));

    const count = this.#counter.next(request);
    const early = this.#due(request, count);
    if (early?.way === 'inside' || early?.way === 'inside-next') {
      const beforeCommit = async ({ found }: RequestOutcome): Promise<void> => {
        if (!found || !this.#due(request, count)) return;
        // While the commit is held back, it is not the server that the worker is waiting for.
        journal.inFlight--;
        await this.#inject(early, process, request).finally(() => journal.inFlight++);
      };
      return this.#deliver(process, request, () => deliver({ beforeCommit }));
    }
    const fate = early && early.way !== 'after' ? await this.#inject(early, process, request) : 'goes-on';
    if (fate === 'connection-ends' || process.killed) return false;

    const carried = this.#deliver(process, request, () => deliver(fate === 'goes-on' ? {} : { refusal: fate }));
    // A job that is added just before the wipe wakes its consumer, who must not get to it first.
    if (early?.fault === 'wipe-broker' && request.toBroker && !request.blocks)
      this.#gate = Promise.allSettled([carried]);
    return carried;
  }

  async #deliver(process: WorkerProcess, request: WorkerRequest, deliver: Deliver): Promise<boolean> {
    const { journal, fixture } = this.#context;
    // A call to another worker may be waiting for a step that a fault holds, so only that worker's own steps count as busy.
    const mayWaitLong = request.blocks || (request.wire === 'http' && request.peer in fixture.test.workers);
    const outcome = await (mayWaitLong ? deliver() : journal.awaits(deliver()));
    if (!outcome) return false;
    // A blocked request may be answered many items later.
    const step: Step = {
      ...request,
      ...outcome,
      item: request.blocks ? journal.item : request.item,
      atMs: performance.now(),
    };
    journal.record(step);
    const late = this.#plan.profile.isStep(step) ? this.#due(step, this.#counter.count(step)) : undefined;
    return late?.way === 'after' ? (await this.#inject(late, process, step)) === 'goes-on' : !process.killed;
  }

  #due({ name }: WorkerRequest, count: number): InjectionPoint | undefined {
    const point = this.#points[this.injected.length];
    return !this.isHolding && !this.#outage && point?.step?.name === name && point.step.count === count
      ? point
      : undefined;
  }

  /** No other item is handed out during an outage. Where the worker finds its own, the values tell them apart. */
  #failsInOutage({ name, text }: WorkerRequest): boolean {
    const { fixture, data, journal, time } = this.#context;
    const outage = this.#outage;
    if (outage && (outage.failures >= longestOutage || data.jobQueue?.hasGivenUp)) this.endOutage();
    if (!this.#outage || outage?.of.name !== name || (findsOwnWork(fixture.test) && outage.of.text !== text))
      return false;
    outage.failures++;
    this.failedAttempts++;
    time.repeatSize();
    journal.progress();
    journal.clock.sawInput();
    journal.retryAll();
    return true;
  }

  async #inject(point: InjectionPoint, process: WorkerProcess, at: WorkerRequest): Promise<Fate> {
    const hold = new Hold(this.#plan, this.#context);
    this.#hold = hold;
    try {
      return await this.#carryOut(point, process, at, hold);
    } finally {
      this.#hold = undefined;
      this.#missed ||= hold.missed;
    }
  }

  async #carryOut(point: InjectionPoint, process: WorkerProcess, at: WorkerRequest, hold: Hold): Promise<Fate> {
    const { journal, workers, data } = this.#context;
    const { label } = process;
    const what = at.wire === 'caller' ? `its answer, ${at.text}` : shorten(at.text, 200);
    const record = (text: string, where = label): InjectedFault => {
      const injected: InjectedFault = { point, at, entry: journal.entries.length };
      this.injected.push(injected);
      if (point.fault !== 'rival' && point.fault !== 'delay') this.failedAttempts++;
      this.#counter = new StepCounter();
      journal.note('fault', where, text);
      journal.progress();
      journal.clock.sawInput();
      return injected;
    };

    switch (point.fault) {
      case 'kill':
        // Whatever the worker does not wait for, such as its acknowledgement, gets ahead of the step.
        await hold.untilIdle(idleMs);
        record(`SIGKILL, before ${point.way === 'after' ? 'it hears the answer' : `this arrives: ${what}`}`);
        await workers.kill(process);
        return 'connection-ends';
      case 'cut':
        if (point.way === 'subscribers') {
          record('the connections that wait for notifications end');
          await hold.cutOffSubscribers();
          return 'goes-on';
        }
        record(`the connection ends before this arrives: ${what}`);
        return 'connection-ends';
      case 'lost-answer':
        record('the connection ends, and the answer is lost');
        return 'connection-ends';
      case 'error':
        record('the next step fails, and has no effect');
        return point.way === 'throttle' ? 'throttle' : 'fail';
      case 'outage':
        record('an outage begins: the next step fails each time that it is tried');
        this.#outage = { of: at, failures: 1 };
        this.#context.time.isInOutage = true;
        return 'fail';
      case 'sigterm':
        record(`SIGTERM, while this is on its way: ${what}`);
        this.diedOfSigterm = await shutDown(process, point, hold, this.#plan, this.#context);
        return process.running ? 'goes-on' : 'connection-ends';
      case 'wipe-broker':
        record(`${data.jobQueue?.peer} loses all that it holds`, data.jobQueue?.peer);
        this.#gate = data.each((session) => session.wipe?.());
        await this.#gate;
        return 'goes-on';
      default: {
        const injected = record(
          `${label} is held before ${point.way.startsWith('inside') ? 'it commits this' : 'this'}: ${what}`,
        );
        injected.hold = await hold.letOthersAct(point, process, at);
        if (injected.hold.hasAttemptFailed) this.failedAttempts++;
        journal.note('repair', label, `${label} goes on`);
        // However long the hold was, the worker has a whole time-out from now.
        journal.progress();
        return 'goes-on';
      }
    }
  }
}

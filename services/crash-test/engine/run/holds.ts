import type { FastForward } from './fast-forward.ts';
import type { InjectionPoint } from './injection-point.ts';
import type { HoldOutcome, RunPlan } from './run-plan.ts';
import type { Step, WorkerRequest } from './step-profile.ts';
import type { TimeJumps } from './time-jumps.ts';
import type { WorkFeed } from './work-feed.ts';
import type { RunContext, WorkerProcess, WorkerProcesses } from './worker-processes.ts';

export interface InjectorContext extends RunContext {
  readonly workers: WorkerProcesses;
  readonly feed: WorkFeed;
  readonly time: TimeJumps;
  readonly fastForward: FastForward;
  /** Resolves at the first tick of the run at which the condition holds. */
  until(condition: () => boolean): Promise<void>;
}

export const idleMs = 40;
/** The longest that a wait goes on beyond its own length. A rival that keeps retrying a lock never becomes idle. */
const longestOverrunMs = 1_500;
const longestStartMs = 20_000;
/** Many clients pause for five seconds before they connect again. */
const longestReconnectMs = 6_000;
/** A Redis command that moves or deletes, or a statement whose WHERE has no comparison and no function. */
const writeWithoutTime = /^(rpoplpush|lmove|smove|del|unlink|update|delete)\b(?!.* where .*([<>]|between|\w\())/i;

/**
 * Lets the rest of a run go on while one worker is held at a step. Each wait ends early when somebody needs a lock that
 * the held worker has, since nothing more can happen until it goes on.
 */
export class Hold {
  /** A rival never started, so its fault was not really injected. */
  missed = false;
  readonly #plan: RunPlan;
  readonly #context: InjectorContext;
  readonly #heldAtMs = performance.now();
  #rival: WorkerProcess | undefined;
  #isLockedOut = false;
  #lostWorkToTime = false;
  #subscribers: 'cut-off' | 'back' | undefined;
  #stall: { readonly process: WorkerProcess; readonly ends: Promise<unknown> } | undefined;

  constructor(plan: RunPlan, context: InjectorContext) {
    this.#plan = plan;
    this.#context = context;
  }

  /** Carries out a `rival` or a `delay`, and resolves when the held worker may go on. */
  async letOthersAct({ fault, way }: InjectionPoint, holder: WorkerProcess, at: WorkerRequest): Promise<HoldOutcome> {
    const { fastForward } = this.#context;
    const [mayBeGivenUp, skippedBeforeMs] = [this.#mayBeGivenUp(at), fastForward.totalMs];
    if (fault === 'delay' && way === 'next') await this.#context.feed.next();
    await (fault === 'rival' ? this.letRivalRun(way, holder) : this.#letOthersRun());
    // A rival that did nothing with the next item may be waiting for the held worker's lease to run out.
    const mayAwaitLease = way === 'same' || way === 'before' || (way === 'next' && this.#hasIdleRival);
    const ends = mayAwaitLease ? this.#letTimePass(holder) : Promise.resolve(false);
    if (mayAwaitLease && fault === 'rival') this.#stall = { process: holder, ends };
    const passedTime = await ends;
    const [wasClaimReset, lostWorkToTime] = [this.#hasRivalResetClaimOf(holder), this.#lostWorkToTime];
    const hasAttemptFailed = (mayBeGivenUp && !wasClaimReset) || lostWorkToTime;
    const fastForwardedMs = fastForward.totalMs - skippedBeforeMs;
    return { passedTime, fastForwardedMs, lostWorkToTime, wasClaimReset, hasAttemptFailed };
  }

  /**
   * Resolves when a subscriber is just about to subscribe again, since that is the last moment at which it can miss a
   * notification. By then it may already have looked for the work that came while it was away.
   */
  async cutOffSubscribers(): Promise<void> {
    const { subscriptions } = this.#context.workers;
    for (const connection of subscriptions) connection.hangUp();
    this.#subscribers = 'cut-off';
    await this.#until(() => this.#subscribers === 'back' || subscriptions.size === 0, longestReconnectMs);
  }

  /** Keeps a subscriber that has been cut off from subscribing again until the held step has had its effects. */
  async holdSubscription(): Promise<void> {
    if (!this.#subscribers) return;
    this.#subscribers = 'back';
    await this.untilIdle(idleMs);
  }

  /** A process that stalls cannot renew its lease either, so all its own requests must wait for this. */
  stallOf(process: WorkerProcess): Promise<unknown> | undefined {
    return this.#stall?.process === process ? this.#stall.ends : undefined;
  }

  /**
   * The first thing that the second copy did was a write that had changed nothing when the held worker made it, and that
   * cannot have asked whether a lease had run out.
   */
  #hasRivalResetClaimOf(holder: WorkerProcess): boolean {
    const { journal, feed } = this.#context;
    const { steps } = journal;
    const ofRival = steps.filter(({ process, found }) => process === this.#rival?.label && found);
    const first = ofRival.find(({ role }) => role === 'own' || role === 'take');
    const ofHolder = steps.filter(({ process, text }) => process === holder.label && text === first?.text);
    const isForLeftovers = ofHolder.length > 0 && ofHolder.every(({ found }) => !found);
    return feed.state === 'done' && isForLeftovers && writeWithoutTime.test(first?.normalized ?? '');
  }

  /** A second copy has started, and has had no lasting effect. */
  get #hasIdleRival(): boolean {
    const { steps } = this.#context.journal;
    const isRivalsEffect = (step: Step): boolean =>
      step.process === this.#rival?.label && this.#plan.profile.isOwnEffect(step);
    return this.#rival?.ready === true && !steps.some(isRivalsEffect);
  }

  /**
   * Whether a caller may give up on the worker that is held at this step, or a claim of its own may run out. If neither
   * can happen, its attempt has not failed, and nothing excuses a second worker for making the same call.
   */
  #mayBeGivenUp(at: WorkerRequest): boolean {
    const { feed, journal } = this.#context;
    const { profile } = this.#plan;
    if (feed.state !== 'done') return true;
    if (profile.takesWork(at)) return false;
    const steps = journal.steps.filter(({ process }) => process === at.process);
    const takenAt = steps.findLastIndex((step) => step.found && profile.takesWork(step));
    return takenAt < 0 || steps.slice(takenAt).some(({ durable, wire }) => durable && wire !== 'http');
  }

  /** Starts a second copy of the held worker, gives it the same work or the next, and waits for it to do what it can. */
  async letRivalRun(way: InjectionPoint['way'], holder: WorkerProcess): Promise<void> {
    const { workers, feed, journal } = this.#context;
    const rival = await workers.launch(holder.worker, `second ${holder.worker}`);
    this.#rival = rival;
    // Its migrations may have to wait for the holder's locks.
    this.missed = !(await this.#until(() => rival.ready || !rival.group.running, longestStartMs));
    if (!rival.ready) return;
    journal.note('repair', rival.label, `a second ${holder.worker} has started`);
    await (way === 'same' || way === 'inside' ? feed.share(holder, rival) : feed.next(rival));
    await this.#letOthersRun();
  }

  /** Waits until the other processes have done what they can, which includes a round of their polls. */
  #letOthersRun(): Promise<void> {
    return this.untilIdle(this.#quietMs);
  }

  /** Lets time pass until somebody takes the work over, or no jump is left. Resolves to whether any time passed. */
  async #letTimePass(holder: WorkerProcess): Promise<boolean> {
    const { time, journal, feed } = this.#context;
    const { profile, recoveryMs = 0 } = this.#plan;
    const [jumps, effects] = [time.madeMs.length, journal.ownEffects];
    const hasTakenOver = (): boolean => journal.ownEffects > effects;
    // A rival that has ended well is a command that cron starts, and would be started again.
    const isRivalFinished = (): boolean => this.#rival?.group.succeeded === true;
    const mayTakeOver = (): boolean => profile.actsUnprompted || recoveryMs > 0 || feed.isRetrying || isRivalFinished();
    while (!this.#isLockedOut && mayTakeOver() && !hasTakenOver() && time.canJump && (await time.jump())) {
      if (isRivalFinished()) await this.letRivalRun('same', holder);
      const hasPolled = (): boolean => time.canJump && profile.pollsForWork.size > 0 && journal.pollsFoundNothing;
      await this.#until(() => hasPolled() || this.#isIdleFor(this.#quietMs), this.#quietMs + longestOverrunMs);
    }
    const hasPassed = time.madeMs.length > jumps;
    if (hasPassed) await this.#waitForSweep(holder, effects);
    this.#lostWorkToTime = hasPassed && hasTakenOver();
    // A sweep may only have put the work back, and the poll that takes it is yet to come.
    if (hasTakenOver()) {
      const sweptAtEffects = journal.ownEffects;
      await this.#letOthersRun();
      if (profile.pollsForWork.size === 0) await this.#waitForSweep(holder, sweptAtEffects);
      if (journal.ownEffects > sweptAtEffects) await this.#letOthersRun();
    }
    time.startSmallAgain();
    return hasPassed;
  }

  /** Where a worker is known to recover slowly, gives its timers their chance, until there are more than `effects`. */
  async #waitForSweep(holder: WorkerProcess, effects: number): Promise<void> {
    const { fastForward, journal, signal } = this.#context;
    const { recoveryMs = 0, fastForwardMs = 0 } = this.#plan;
    if (recoveryMs === 0 || this.#isLockedOut) return;
    const hasActed = (): boolean => journal.ownEffects > effects;
    const untilMs = fastForward.totalMs + fastForwardMs;
    while (fastForward.totalMs < untilMs && fastForward.isPossible && !hasActed() && !signal.aborted) {
      await fastForward.turn(untilMs, this.#rival && holder);
      journal.progress();
      if (journal.inFlight > 0 && (await this.#someoneWaitsForHolder())) break;
    }
    await fastForward.restoreDate();
    await this.#until(hasActed, recoveryMs + longestOverrunMs);
  }

  async untilIdle(forMs: number): Promise<void> {
    await this.#until(() => this.#isIdleFor(forMs), forMs + longestOverrunMs);
    this.#context.journal.progress();
  }

  get #quietMs(): number {
    const { actsUnprompted, gapMs } = this.#plan.profile;
    return idleMs + Math.max(gapMs * 1.25, actsUnprompted ? 250 : 0);
  }

  #isIdleFor(forMs: number): boolean {
    const { journal, feed } = this.#context;
    return journal.clock.idleMs >= forMs && journal.inFlight === 0 && !(this.#rival && feed.isInHandOf(this.#rival));
  }

  /** Resolves to false if, in that time, the condition did not come to hold and nobody came to wait for the holder. */
  async #until(condition: () => boolean, withinMs: number): Promise<boolean> {
    const { journal, until } = this.#context;
    // Under a debugger, a rival that has work in hand may be at a breakpoint.
    const isPaused = (): boolean => this.#plan.isDebugged === true && journal.clock.idleMs > longestOverrunMs;
    const isOverdue = (): boolean => journal.clock.noProgressMs >= withinMs && !(isPaused() && !this.#isIdleFor(0));
    journal.clock.sawActivity();
    journal.progress();
    do await until(() => condition() || isOverdue() || (journal.inFlight > 0 && journal.clock.idleMs >= idleMs / 4));
    while (!condition() && !isOverdue() && !(await this.#someoneWaitsForHolder()));
    return !isOverdue();
  }

  async #someoneWaitsForHolder(): Promise<boolean> {
    const heldMs = performance.now() - this.#heldAtMs;
    this.#isLockedOut = (await this.#context.data.each((session) => session.hasLockWaiter?.(heldMs))).includes(true);
    return this.#isLockedOut;
  }
}

import type { InterceptedRequest, RequestOutcome } from '../../adapters/adapter.ts';

/** A request, with who made it and when. */
export interface WorkerRequest extends InterceptedRequest {
  /** A digest of the worker, the peer and the normalized text. It is the same in every run. */
  readonly name: string;
  /** The worker's name in the test, or `send`. */
  readonly worker: string;
  /** Which of that worker's processes made it, as the report names them. */
  readonly process: string;
  /** The item of work that was handed out last, or -1 before the first. */
  readonly item: number;
}

/** A request that has been answered. */
export interface Step extends WorkerRequest, RequestOutcome {
  readonly atMs: number;
}

/** What a clean run teaches about a worker: which of its words are steps, and how long it pauses between them. */
export class StepProfile {
  /** Asked with no work to do, and found nothing. Each is a step only when it finds something. */
  readonly polls = new Set<string>();
  /** The polls by which work was found. */
  readonly pollsForWork = new Set<string>();
  /** InterceptedRequest over and over with no work to do: heartbeats and pings. */
  readonly background = new Set<string>();
  /** InterceptedRequest only while starting. */
  readonly startUp = new Set<string>();
  /** How often each step was request. */
  readonly counts = new Map<string, number>();
  /** How often each step had a lasting effect. */
  readonly effects = new Map<string, number>();
  /** The longest that a process paused in the middle of its work. */
  readonly pauseMs: number = 0;
  /** Nothing follows the last acknowledgement of a job or answer to a request, so those say when the work is done. */
  readonly endsWithAnswer: boolean;
  /** The longest between any two steps, which includes waiting for a poll. */
  readonly gapMs: number = 0;

  /** `restAtMs` is when the work was done. What an `earlier` run showed to be no step stays none. */
  constructor(steps: readonly Step[] = [], restAtMs = 0, earlier?: StepProfile) {
    for (const name of earlier?.polls ?? []) this.polls.add(name);
    for (const name of earlier?.background ?? []) this.background.add(name);
    this.gapMs = earlier?.gapMs ?? 0;
    const atRest = new Set<string>();
    for (const { name, found, item, atMs } of steps) {
      const resting = atMs > restAtMs;
      if (!found && (resting || item < 0)) this.polls.add(name);
      if (found && resting) (atRest.has(name) ? this.background : atRest).add(name);
      if (item < 0) this.startUp.add(name);
    }
    for (const { name, item } of steps) if (item >= 0) this.startUp.delete(name);

    const lastOf = new Map<string, Step>();
    let last: Step | undefined;
    for (const step of steps.filter((one) => one.item >= 0 && this.isStep(one))) {
      const { name, process, item, atMs } = step;
      this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
      if (step.durable) this.effects.set(name, (this.effects.get(name) ?? 0) + 1);
      if (this.polls.has(name) && !step.blocks && !step.takesJob) this.pollsForWork.add(name);
      const before = lastOf.get(process);
      if (before?.item === item && !this.takesWork(step)) this.pauseMs = Math.max(this.pauseMs, atMs - before.atMs);
      if (last) this.gapMs = Math.max(this.gapMs, atMs - last.atMs);
      lastOf.set(process, step);
      last = step;
    }
    this.endsWithAnswer = last?.action === 'acknowledge';
  }

  /** Until it is answered, nobody knows whether such a step is more than a poll. */
  takesWork({ name, role }: WorkerRequest): boolean {
    return role === 'take' || this.polls.has(name);
  }

  isStep(step: Step): boolean {
    if (step.role === 'framing' || this.background.has(step.name)) return false;
    // Of what is request while starting, only work on the setup's rows counts.
    if (step.item < 0) return step.durable && step.role === 'own' && !step.toBroker && step.action !== 'change-schema';
    return step.found || !this.takesWork(step);
  }
}

/** A step is named by what it says and its count, so that other connections cannot shift it. */
export class StepCounter {
  readonly #counts = new Map<string, number>();

  /** The count that this would have if it turned out to be a step. Those before the first work count down from -1. */
  next({ name, item }: WorkerRequest): number {
    const sign = item < 0 ? -1 : 1;
    return (this.#counts.get(`${name} ${sign}`) ?? 0) + sign;
  }

  count(step: WorkerRequest): number {
    const count = this.next(step);
    this.#counts.set(`${step.name} ${Math.sign(count)}`, count);
    return count;
  }
}

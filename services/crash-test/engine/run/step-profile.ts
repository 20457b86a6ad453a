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
export interface Step extends WorkerRequest, Omit<RequestOutcome, 'role'> {
  readonly atMs: number;
}

/** Whether a statement or a command names this table or key. */
export function mentions({ normalized }: Pick<WorkerRequest, 'normalized'>, table: string): boolean {
  if (table.startsWith('Redis '))
    return normalized.split(/;? /).includes(table.split(' ')[1]?.replaceAll('*', '#') ?? '');
  return normalized.split(/\W+/).includes(table.replace(/.*\./, '').toLowerCase());
}

/** BullMQ is woken when a job comes, so its requests for one say nothing about a worker's own timers. */
const isUnprompted = ({ role, takesJob }: Step): boolean => role !== 'framing' && !takesJob;

/** The longest that any of these requests took to come again, going by the last two times that each came. */
function periodOf(names: ReadonlySet<string>, steps: readonly Step[]): number {
  const periodsMs = [...names].map((wanted) => {
    const [earlier, later] = steps.filter(({ name }) => name === wanted).slice(-2);
    return earlier && later ? later.atMs - earlier.atMs : 0;
  });
  return Math.max(0, ...periodsMs);
}

/** How rarely a worker with no work makes the rarest of its requests. One that came only once counts from the start. */
export function slowestTimerMs(steps: readonly Step[], restAtMs: number): number {
  const atRest = steps.filter((step) => step.atMs > restAtMs && isUnprompted(step));
  const periodsMs = [...new Map(atRest.map((step) => [step.name, step])).values()].map(
    ({ name, atMs }) => periodOf(new Set([name]), steps) || atMs - (steps[0]?.atMs ?? atMs),
  );
  return Math.max(0, ...periodsMs);
}

/** What a clean run teaches about a worker: which of its requests are steps of the work, and how long it pauses. */
export class StepProfile {
  /** The requests that found nothing while there was no work. Each is a step only when it finds something. */
  readonly polls = new Set<string>();
  /** The polls by which work was found. */
  readonly pollsForWork = new Set<string>();
  /** The requests that keep coming, and succeed, while there is no work: heartbeats and pings. */
  readonly background = new Set<string>();
  /** The requests that are made only while a worker starts. */
  readonly startUp = new Set<string>();
  /** How often each step was taken. */
  readonly counts = new Map<string, number>();
  /** How often each step had a lasting effect. */
  readonly effects = new Map<string, number>();
  /** The longest that a process paused in the middle of its work. */
  readonly pauseMs: number = 0;
  /** Nothing follows the last acknowledgement of a job or answer to a request, so those say when the work is done. */
  readonly endsWithAnswer: boolean;
  /** The longest between any two steps, or between two polls for work. */
  readonly gapMs: number = 0;
  /** The worker makes requests of its own while it has no work, so it may act on a lease that has run out. */
  readonly actsUnprompted: boolean = false;
  /** The worker has a loop that a server paces, as with BRPOP. Its own clock does not make that go faster. */
  readonly waitsInServer: boolean;
  /** A worker waits for notifications, as after LISTEN or SUBSCRIBE. */
  readonly subscribes: boolean;
  /** Before any item was handed out, a poll found work that `setup` had left. Otherwise start-up has no steps. */
  readonly #worksAtStart: boolean;

  /** `restAtMs` is when the work was done. What an `earlier` run showed to be no step stays none. */
  constructor(
    steps: readonly Step[] = [],
    restAtMs = 0,
    earlier?: Pick<StepProfile, 'polls' | 'background' | 'gapMs' | 'actsUnprompted'>,
  ) {
    for (const name of earlier?.polls ?? []) this.polls.add(name);
    for (const name of earlier?.background ?? []) this.background.add(name);
    this.gapMs = earlier?.gapMs ?? 0;
    const atRest = steps.filter(({ atMs }) => atMs > restAtMs);
    const seen = new Set<string>();
    for (const { name, found } of atRest) (!found ? this.polls : seen.has(name) ? this.background : seen).add(name);
    const atStart = steps.filter(({ item }) => item < 0);
    this.#worksAtStart = atStart.some(({ name, found, role }) => found && role === 'own' && this.polls.has(name));
    for (const { name, found } of atStart) if (!found) this.polls.add(name);
    for (const { name } of atStart) this.startUp.add(name);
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
    this.subscribes = steps.some(({ action }) => action === 'subscribe');
    this.waitsInServer = steps.some((step) => step.blocks && isUnprompted(step));

    const unprompted = atRest.filter(isUnprompted).map(({ name }) => name);
    // A worker may fetch all its rows each time and choose among them itself. Then no poll ever comes back empty.
    this.gapMs = Math.max(
      this.gapMs,
      periodOf(this.pollsForWork.size > 0 ? this.pollsForWork : new Set(unprompted), steps),
    );
    this.actsUnprompted = earlier?.actsUnprompted || this.pollsForWork.size > 0 || unprompted.length > 0;
  }

  /** For a run that is made with no clean run before it, of a worker that is known to use these polls. */
  static withPolls(polls: readonly string[]): StepProfile {
    const profile = new StepProfile([], 0, {
      polls: new Set(polls),
      background: new Set(),
      gapMs: 500,
      actsUnprompted: polls.length > 0,
    });
    for (const name of polls) profile.pollsForWork.add(name);
    return profile;
  }

  /** A loop of the worker takes the work, so an item may only begin after its request has been answered. */
  get hasConsumerLoop(): boolean {
    return this.pollsForWork.size > 0 || this.waitsInServer || this.subscribes;
  }

  /** Until it is answered, nobody knows whether such a step is more than a poll. */
  takesWork({ name, role }: WorkerRequest): boolean {
    return role === 'take' || this.polls.has(name);
  }

  isStep(step: Step): boolean {
    if (step.role === 'framing' || this.background.has(step.name)) return false;
    if (step.item >= 0) return (step.found || !this.takesWork(step)) && !this.startUp.has(step.name);
    return (
      this.#worksAtStart && step.durable && step.role === 'own' && !step.toBroker && step.action !== 'change-schema'
    );
  }

  /** Whether it is a step of the work, written by the application, whose effect outlives the worker. */
  isOwnEffect(step: Step): boolean {
    return step.durable && step.role === 'own' && this.isStep(step);
  }
}

/** A step is named by what it says and its count, so that other connections cannot shift it. */
export class StepCounter {
  readonly #counts = new Map<string, number>();

  /** Which occurrence of its name this request would be. Before the first item is handed out, they count down from -1. */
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

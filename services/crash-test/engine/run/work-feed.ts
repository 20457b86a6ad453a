import { setTimeout as sleep } from 'node:timers/promises';
import { callWorker, type HttpCall, readBody } from '../../adapters/http/http.ts';
import { shorten } from '../../adapters/proxy.ts';
import { type BullMqJobs, queueKeyOf, retryAfterMs } from '../../adapters/queues/bullmq/jobs.ts';
import { redisPeer } from '../../adapters/redis/proxy.ts';
import type { RequestWork, RunEnd, WorkItem } from '../../definition/definition.ts';
import type { Journal } from './journal.ts';
import { type Intercept, producerName, type WorkerProcess, type WorkerProcesses } from './worker-processes.ts';

export const callerPeer = 'Caller';

/** The statuses after which a careful client asks again. */
const isTemporary = (status: number): boolean => status >= 500 || [408, 409, 425, 429].includes(status);

export interface FeedOptions {
  readonly work: readonly WorkItem[];
  /** The items of work, in the groups in which they are handed out. */
  readonly batches: readonly (readonly number[])[];
  readonly workers: WorkerProcesses;
  readonly jobs: BullMqJobs | undefined;
  readonly journal: Journal;
  readonly carry: Intercept;
  /** How long a caller waits on a worker that has fallen silent. */
  readonly giveUpAfterMs: number;
  readonly signal: AbortSignal;
  fail(error: unknown): void;
}

/** A request or a command, on its way. */
interface Delivery {
  readonly item: number;
  tries: number;
  done: boolean;
  /** What went wrong last. */
  trouble: string;
  answer?: RunEnd['answers'][number];
  abandon?: AbortController;
  /** The process that it is meant for, until that has had its first try. */
  firstTo?: WorkerProcess | undefined;
}

/** Hands out the work, one batch after another, and repeats what is not answered. */
export class WorkFeed {
  readonly #options: FeedOptions;
  readonly #batches: (readonly number[])[];
  readonly #deliveries: Delivery[] = [];
  readonly #handedOut = new Set<number>();

  constructor(options: FeedOptions) {
    this.#options = options;
    this.#batches = [...options.batches];
  }

  get hasMore(): boolean {
    return this.#batches.length > 0;
  }

  /** Of the work handed out so far. `stuck`: all that is left has failed several times, and is still being tried. */
  get state(): 'busy' | 'stuck' | 'done' {
    const deliveries = this.#deliveries.map(({ done, tries }) => (done ? 'done' : tries >= 3 ? 'stuck' : 'busy'));
    const states = [this.#options.jobs?.state, ...deliveries];
    return states.includes('busy') ? 'busy' : states.includes('stuck') ? 'stuck' : 'done';
  }

  get answers(): RunEnd['answers'] {
    return this.#deliveries.flatMap(({ answer }) => answer ?? []);
  }

  /** Why a caller or a producer is still trying. A lasting 409 is how many services say "done already". */
  get unanswered(): string | undefined {
    return this.#deliveries.find(({ done, answer }) => !done && answer?.status !== 409)?.trouble;
  }

  get unfinished(): string | undefined {
    return this.#deliveries.find(({ done }) => !done)?.trouble ?? this.#options.jobs?.describe();
  }

  /** A request goes to `member`, if one is given, in place of its worker's usual process. */
  async next(member?: WorkerProcess): Promise<void> {
    for (const item of this.#batches.shift() ?? []) await this.#handOut(item, member);
  }

  /** Lets `rival` have the work that `holder` is in the middle of. */
  async share(holder: WorkerProcess, rival: WorkerProcess): Promise<void> {
    const { work, jobs } = this.#options;
    await jobs?.takeFrom(holder);
    const delivery = this.#deliveries.findLast(({ done }) => !done);
    const shared = delivery && work[delivery.item];
    if (delivery && shared?.kind === 'request' && shared.worker === rival.worker)
      await this.#handOut(delivery.item, rival);
  }

  /** Whether this process has yet to answer a request, or to take or finish a job. */
  isInHandOf(member: WorkerProcess): boolean {
    return (
      this.#deliveries.some(({ firstTo }) => firstTo === member) || this.#options.jobs?.isInHandOf(member) === true
    );
  }

  async tend(): Promise<void> {
    const { jobs, journal, giveUpAfterMs } = this.#options;
    await jobs?.tend();
    if (journal.calmMs > giveUpAfterMs) for (const { abandon } of this.#deliveries) abandon?.abort();
  }

  async #handOut(item: number, member?: WorkerProcess): Promise<void> {
    const { work, jobs, journal, fail } = this.#options;
    const one = work[item] as WorkItem;
    const again = this.#handedOut.has(item) ? ' again' : '';
    this.#handedOut.add(item);
    journal.item = item;
    journal.progress();
    if (one.kind === 'job') {
      const inQueue = work.filter((other) => other.kind === 'job' && queueKeyOf(other) === queueKeyOf(one));
      journal.note(
        'work',
        redisPeer,
        `${labelOf(work, item)} arrives${again}: ${one.name} ${shorten(JSON.stringify(one.data), 100)}`,
      );
      return jobs?.add(one, inQueue.indexOf(one) + 1, inQueue.length);
    }
    const delivery: Delivery = {
      item,
      tries: 0,
      done: false,
      firstTo: one.kind === 'request' && one.worker === member?.worker ? member : undefined,
      trouble: `${labelOf(work, item)} ${one.kind === 'send' ? 'does not end' : 'is never answered'}`,
    };
    this.#deliveries.push(delivery);
    const attempt = (verb: string): Promise<boolean> =>
      one.kind === 'send'
        ? this.#send(delivery, one.command, verb)
        : this.#call(delivery, one, verb, member?.worker === one.worker ? member : undefined);
    this.#persist(delivery, attempt, again).catch(fail);
  }

  async #persist(delivery: Delivery, attempt: (again: string) => Promise<boolean>, again: string): Promise<void> {
    const { journal, signal } = this.#options;
    while (!(await attempt(delivery.tries > 0 ? ' again' : again))) {
      await sleep(retryAfterMs(delivery.tries++), undefined, { signal });
    }
    delivery.done = true;
    journal.progress();
  }

  async #send(delivery: Delivery, command: string, again: string): Promise<boolean> {
    const { workers, journal } = this.#options;
    journal.note('work', producerName, `${producerName} runs${again}: ${command}`);
    const { group } = await workers.launch(producerName, producerName, command);
    await group.ended;
    delivery.trouble = `${producerName} ${group.howItEnded}`;
    return group.succeeded;
  }

  async #call(delivery: Delivery, request: RequestWork, again: string, preferred?: WorkerProcess): Promise<boolean> {
    const { work, workers, journal, carry, signal } = this.#options;
    const pick = (): WorkerProcess | undefined =>
      preferred?.group.running ? preferred : workers.current(request.worker);
    while (!pick()?.listening || !pick()?.group.running) await sleep(10, undefined, { signal });
    const member = pick() as WorkerProcess;
    const label = labelOf(work, delivery.item);
    const call = callOf(request);
    journal.note(
      'work',
      callerPeer,
      `${label} is sent${again}: ${call.method} ${call.path} ${shorten(call.body.toString(), 100)}`.trim(),
    );
    delivery.abandon = new AbortController();
    const reply = await callWorker(member, call, delivery.abandon.signal);
    delivery.firstTo = undefined;
    if (!reply) return false;

    const { status } = reply;
    const text = `${status} ${shorten(reply.body.toString().replace(/\s+/g, ' '), 100)}`.trim();
    const answer = { wire: 'caller', peer: callerPeer, text, normalized: 'answer', role: 'queue' } as const;
    const heard = await carry(member, answer, async () => ({
      found: true,
      durable: !isTemporary(status),
      result: '',
    }));
    if (!heard) return false;
    delivery.answer = {
      request: delivery.item - work.findIndex(({ kind }) => kind === 'request'),
      status,
      body: readBody(reply),
    };
    delivery.trouble = `${label} is still answered with ${text}`;
    return !isTemporary(status);
  }
}

/** `job 2`, `request 1`. */
export function labelOf(work: readonly WorkItem[], item: number): string {
  const kind = work[item]?.kind;
  return `${kind} ${item - work.findIndex((one) => one.kind === kind) + 1}`;
}

function callOf({ method, path, headers, body }: RequestWork): HttpCall {
  const text = typeof body === 'string' ? body : (JSON.stringify(body) ?? '');
  const type = typeof body === 'string' && !/^\s*[[{]/.test(body) ? 'text/plain' : 'application/json';
  return { method, path, headers: { ...(text && { 'content-type': type }), ...headers }, body: Buffer.from(text) };
}

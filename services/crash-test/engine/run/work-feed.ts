import { setTimeout as sleep } from 'node:timers/promises';
import { shorten } from '../../../../shared/report/figures.ts';
import type { JobQueue, WorkState } from '../../adapters/adapter.ts';
import { callWorker, type HttpAnswer, type HttpCall, readBody } from '../../adapters/http/http.ts';
import { callFor, describeAnswer, type NamedAnswers } from '../../adapters/http/requests.ts';
import type { RequestWork, RunEnd, WorkItem } from '../../definition/definition.ts';
import { MissingValue, namesUsedIn } from '../../definition/patterns.ts';
import { CommandError } from '../fixture/commands.ts';
import { timeoutOf } from './run-end.ts';
import type { RunPlan } from './run-plan.ts';
import type { RunContext } from './worker-processes.ts';
import { producerName, type WorkerProcess, type WorkerProcesses } from './worker-processes.ts';

export const callerPeer = 'Caller';

/** The statuses after which a careful client asks again. */
const isTemporary = (status: number): boolean => status >= 500 || [408, 409, 425, 429].includes(status);

/** One handing out of a request or of a `send` command, with all its tries. */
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
  readonly #context: RunContext;
  readonly #workers: WorkerProcesses;
  readonly #work: readonly WorkItem[];
  readonly #jobs: JobQueue | undefined;
  /** How long a caller waits for a worker that has fallen silent. */
  readonly #giveUpAfterMs: number;
  readonly #batches: (readonly number[])[];
  readonly #deliveries: Delivery[] = [];
  readonly #handedOut = new Set<number>();
  readonly #named: NamedAnswers = {};

  constructor(context: RunContext, workers: WorkerProcesses, { batches, points, profile, isDebugged }: RunPlan) {
    this.#context = context;
    this.#workers = workers;
    this.#work = context.fixture.test.work;
    this.#jobs = context.data.jobQueue;
    this.#giveUpAfterMs = points.length > 0 && !isDebugged ? 2_000 + 2 * profile.gapMs : Number.POSITIVE_INFINITY;
    this.#batches = [...batches];
  }

  get hasMore(): boolean {
    return this.#batches.length > 0;
  }

  /** The state of the work that has been handed out so far. */
  get state(): WorkState {
    const deliveries = this.#deliveries.map(({ done, tries }) => (done ? 'done' : tries >= 3 ? 'stuck' : 'busy'));
    const states = [this.#jobs?.state, ...deliveries];
    return states.includes('busy') ? 'busy' : states.includes('stuck') ? 'stuck' : 'done';
  }

  get answers(): RunEnd['answers'] {
    return this.#deliveries.flatMap(({ answer }) => answer ?? []);
  }

  /** Whether a caller or a producer is still trying. A lasting 409 does not count: it is how many services say "done already". */
  get awaitsAnswer(): boolean {
    return this.#deliveries.some(({ done, answer }) => !done && answer?.status !== 409);
  }

  get producerFails(): boolean {
    return this.#deliveries.some(({ done, item }) => !done && this.#work[item]?.kind === 'send');
  }

  get unfinished(): string | undefined {
    return this.#deliveries.find(({ done }) => !done)?.trouble ?? this.#jobs?.describeUnfinished();
  }

  /** Whether somebody besides a held worker is still trying: a second caller, or the queue. */
  get isRetrying(): boolean {
    return this.#deliveries.filter(({ done }) => !done).length > 1 || (this.#jobs?.state ?? 'done') !== 'done';
  }

  /** Runs the test's `seed`. No fault lands in it, because no item has been handed out yet. */
  async seed(): Promise<void> {
    const { fixture, data } = this.#context;
    for (const step of fixture.test.seed) {
      if ('path' in step) await this.#sendSeedRequest(step);
      else await fixture.runSetupStep('seed', step, data);
    }
  }

  /** A request goes to `process`, if one is given, in place of its worker's usual process. */
  async next(process?: WorkerProcess): Promise<void> {
    for (const item of this.#batches.shift() ?? []) await this.#handOut(item, process);
  }

  /** Lets `rival` have the work that `holder` is in the middle of. */
  async share(holder: WorkerProcess, rival: WorkerProcess): Promise<void> {
    await this.#jobs?.takeFrom(holder);
    const delivery = this.#deliveries.findLast(({ done }) => !done);
    const shared = delivery && this.#work[delivery.item];
    if (delivery && shared?.kind === 'request' && shared.worker === rival.worker)
      await this.#handOut(delivery.item, rival);
  }

  /** Whether this process has yet to answer a request, or to take or finish a job. */
  isInHandOf(process: WorkerProcess): boolean {
    return this.#deliveries.some(({ firstTo }) => firstTo === process) || this.#jobs?.isInHandOf(process) === true;
  }

  async update(): Promise<void> {
    await this.#jobs?.update();
    if (this.#context.journal.clock.idleMs > this.#giveUpAfterMs)
      for (const { abandon } of this.#deliveries) abandon?.abort();
  }

  async #sendSeedRequest(request: RequestWork): Promise<void> {
    const call = this.#callFor(request);
    const inTime = AbortSignal.timeout(3 * timeoutOf(this.#context.fixture.test));
    const reply =
      typeof call === 'string'
        ? undefined
        : await callWorker(this.#workers.current(request.worker) as WorkerProcess, call, inTime);
    if (reply && request.name) this.#named[request.name] = describeAnswer(reply);
    if (reply && reply.status < 400) return;
    const trouble =
      typeof call === 'string' ? call : reply ? `is answered with ${summaryOf(reply)}` : 'is never answered';
    throw new CommandError(`The request to ${request.path} under seed ${trouble}.`, this.#workers.lastOutput());
  }

  /** Gives the call, or says why it cannot be made yet. */
  #callFor(request: RequestWork): HttpCall | string {
    const names = this.#work.flatMap((one) => (one.kind === 'request' && one.name) || []);
    const awaited = namesUsedIn(request).find((name) => names.includes(name) && !this.#named[name]);
    if (awaited) return `needs the answer to ${awaited}`;
    try {
      return callFor(request, this.#named);
    } catch (error) {
      if (!(error instanceof MissingValue)) throw error;
      return `uses ${error.message}, which that answer does not hold`;
    }
  }

  async #handOut(item: number, process?: WorkerProcess): Promise<void> {
    const { journal, fail } = this.#context;
    const work = this.#work;
    const one = work[item] as WorkItem;
    const again = this.#handedOut.has(item) ? ' again' : '';
    this.#handedOut.add(item);
    journal.item = item;
    journal.clock.sawInput();
    journal.progress();
    if (one.kind === 'own') return;
    if (one.kind === 'job') {
      const jobs = this.#jobs as JobQueue;
      const text = `${labelOf(work, item)} arrives${again}: ${one.name} ${shorten(JSON.stringify(one.data), 100)}`;
      journal.note('work', jobs.peer, text);
      return jobs.add(
        one,
        work.filter((other) => other.kind === 'job'),
      );
    }
    const delivery: Delivery = {
      item,
      tries: 0,
      done: false,
      firstTo: one.kind === 'request' && one.worker === process?.worker ? process : undefined,
      trouble: `${labelOf(work, item)} ${one.kind === 'send' ? 'does not end' : 'is never answered'}`,
    };
    this.#deliveries.push(delivery);
    const attempt = (verb: string): Promise<boolean> =>
      one.kind === 'send'
        ? this.#send(delivery, one.command, verb)
        : this.#call(delivery, one, verb, process?.worker === one.worker ? process : undefined);
    this.#persist(delivery, attempt, again).catch(fail);
  }

  async #persist(delivery: Delivery, attempt: (again: string) => Promise<boolean>, again: string): Promise<void> {
    const { journal, signal } = this.#context;
    for (
      let triedAtMs = performance.now();
      !(await attempt(delivery.tries > 0 ? ' again' : again));
      triedAtMs = performance.now()
    ) {
      const tries = delivery.tries++;
      do await sleep(10, undefined, { signal });
      while (!journal.isRetryDue(tries, triedAtMs));
    }
    delivery.done = true;
    journal.progress();
  }

  async #send(delivery: Delivery, command: string, again: string): Promise<boolean> {
    const { journal } = this.#context;
    journal.note('work', producerName, `${producerName} runs${again}: ${command}`);
    const { group } = await this.#workers.launch(producerName, producerName, command);
    await group.ended;
    delivery.trouble = `${producerName} ${group.howItEnded}`;
    return group.succeeded;
  }

  async #call(delivery: Delivery, request: RequestWork, again: string, preferred?: WorkerProcess): Promise<boolean> {
    const { journal, intercept, signal } = this.#context;
    const [work, workers] = [this.#work, this.#workers];
    const pick = (): WorkerProcess | undefined =>
      preferred?.group.running ? preferred : workers.current(request.worker);
    while (!pick()?.listening || !pick()?.group.running) await sleep(10, undefined, { signal });
    const process = pick() as WorkerProcess;
    const label = labelOf(work, delivery.item);
    const call = this.#callFor(request);
    if (typeof call === 'string') {
      delivery.trouble = `${label} ${call}`;
      return false;
    }
    journal.note(
      'work',
      callerPeer,
      `${label} is sent${again}: ${call.method} ${call.path} ${shorten(call.body.toString(), 100)}`.trim(),
    );
    delivery.abandon = new AbortController();
    const reply = await callWorker(process, call, delivery.abandon.signal);
    delivery.firstTo = undefined;
    if (!reply) return false;

    const { status } = reply;
    const text = summaryOf(reply);
    const answer = {
      wire: 'caller',
      peer: callerPeer,
      prefix: 'answers ',
      mention: 'its answer',
      action: 'acknowledge',
      text,
      normalized: 'answer',
      role: 'queue',
    } as const;
    const heard = await intercept(process, answer, async () => ({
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
    if (request.name && !isTemporary(status)) this.#named[request.name] ??= describeAnswer(reply);
    delivery.trouble = `${label} is still answered with ${text}`;
    return !isTemporary(status);
  }
}

/** `job 2`, `request 1`. */
export function labelOf(work: readonly WorkItem[], item: number): string {
  const kind = work[item]?.kind;
  return `${kind} ${item - work.findIndex((one) => one.kind === kind) + 1}`;
}

const summaryOf = ({ status, body }: HttpAnswer): string =>
  `${status} ${shorten(body.toString().replace(/\s+/g, ' '), 100)}`.trim();

import { Books } from '../model/books.ts';
import { DatabaseFailure, type Effect, type Handler, type Protocol } from '../model/effects.ts';
import { NotCompared } from '../model/errors.ts';
import { limits } from '../model/limits.ts';
import type { Network, NodeId } from '../model/network.ts';
import { type Node, newNode } from '../model/node.ts';
import { withdrawalReference } from '../model/records.ts';
import type { AnyOutcome } from '../model/requests.ts';
import {
  type BackgroundTask,
  backgroundTaskKey,
  backgroundTasksAfter,
  type CallTask,
  serialQueueOf,
  type Task,
} from '../model/tasks.ts';
import type { Commit, Consequence } from './consequences.ts';
import type { MemoryStore } from './memory-store.ts';
import type { RequestMove, SerialQueueMove } from './moves.ts';

/** One task, waiting for its turn or suspended at an effect (a step of I/O that its handler has yielded). */
export interface Job {
  readonly serialQueue: string;
  readonly task: Task;
  /** The callers that have had no reply yet, in the order of the task's requests. */
  readonly callers: RequestMove[];
  handler: Handler | null;
  effect: Effect | null;
}

export interface Timer {
  readonly key: string;
  readonly backgroundTask: BackgroundTask;
  readonly afterMs: number;
}

/** Everything that a simulated process reports to the scheduler and the checks. */
export type Happening =
  | Consequence
  | { readonly type: 'ready'; readonly worker: Worker; readonly job: Job }
  | { readonly type: 'timer-set'; readonly worker: Worker; readonly timer: Timer };

export type Listener = (happening: Happening) => void;

/** What a simulated process (a worker) can use of its node. */
export interface WorkerHost {
  readonly id: NodeId;
  readonly network: Network;
  readonly store: MemoryStore;
  readonly cut: boolean;
  readonly report: Listener;
  readonly beforeResuming: ((worker: Worker, job: Job) => void) | null;
  nextToken(): string;
  commit(commit: Commit): void;
}

const maxTimersPerStep = 100_000;

/** One simulated process of a node. It runs the protocol's handlers in memory, one step of I/O at a time, when told. */
export class Worker {
  readonly simulatedNode: WorkerHost;
  readonly index: number;
  readonly memory: Node;
  /** The queues of tasks that have work, oldest first. In each queue, only the first job may be running. */
  readonly serialQueues = new Map<string, Job[]>();
  readonly timers = new Map<string, Timer>();
  /** Callers whose withdrawal still waits for the bank. They are answered when its decision commits. */
  awaitingDecision: { readonly request: RequestMove; readonly reference: string; readonly replayed: boolean }[] = [];
  recovered = false;
  alive = true;
  readonly #protocol: Protocol;

  constructor(simulatedNode: WorkerHost, index: number, protocol: Protocol) {
    this.simulatedNode = simulatedNode;
    this.index = index;
    this.memory = newNode(simulatedNode.network, simulatedNode.id);
    this.#protocol = protocol;
  }

  get isIdle(): boolean {
    return this.recovered && this.serialQueues.size === 0 && this.awaitingDecision.length === 0;
  }

  enqueue(task: Task, callers: RequestMove[] = []): void {
    const job: Job = { serialQueue: serialQueueOf(task), task, callers, handler: null, effect: null };
    const jobs = this.serialQueues.get(job.serialQueue);
    if (jobs) {
      jobs.push(job);
    } else {
      this.serialQueues.set(job.serialQueue, [job]);
      this.#begin(job);
    }
  }

  enqueueBackgroundTask(backgroundTask: BackgroundTask): void {
    const waiting = this.serialQueues
      .get(serialQueueOf(backgroundTask))
      ?.some(({ task, handler }) => !handler && isSameBackgroundTask(task, backgroundTask));
    if (!waiting) this.enqueue(backgroundTask);
  }

  /** Group commit: a request joins those that already wait for their transaction. */
  call(move: RequestMove): void {
    const { type, request } = move.call;
    const last = this.serialQueues.get(type)?.at(-1);
    if (last && !last.handler && last.callers.length < limits.maxGroupRequests) {
      ((last.task as CallTask).requests as unknown[]).push(request);
      last.callers.push(move);
    } else {
      this.enqueue({ type, requests: [request] } as CallTask, [move]);
    }
  }

  fire(key: string): boolean {
    const timer = this.timers.get(key);
    if (!timer) return false;
    this.timers.delete(key);
    this.enqueueBackgroundTask(timer.backgroundTask);
    return true;
  }

  /** Performs, or fails, the next I/O of one task queue. Returns false if it has no I/O that the move applies to. */
  step({ type, serialQueue }: SerialQueueMove): boolean {
    const job = this.serialQueues.get(serialQueue)?.[0];
    const effect = job?.effect;
    if (!job || !effect || !canMeet(effect, type)) return false;
    let result: unknown;
    try {
      result = this.#perform(job, effect, type !== 'failed-transaction', type === 'step');
    } catch (error) {
      this.#threw(job, error);
      return true;
    }
    if (type === 'step') {
      this.#resume(job, result);
    } else if ('catchable' in effect) {
      this.#resume(job, new DatabaseFailure());
      this.#setTimer({ type: 'recover' }, 0);
    } else {
      this.#abandon(job);
    }
    return true;
  }

  die(): void {
    this.alive = false;
    for (const jobs of this.serialQueues.values()) {
      for (const job of jobs) {
        this.#disappointCallers(job);
        if (job.task.type === 'packet') this.simulatedNode.report({ type: 'handed-back', packet: job.task.packet });
      }
    }
    for (const { request } of this.awaitingDecision) this.simulatedNode.report({ type: 'unanswered', request });
  }

  answerDecided(): void {
    if (this.awaitingDecision.length === 0) return;
    this.awaitingDecision = this.awaitingDecision.filter(({ request, reference, replayed }) => {
      const record = this.simulatedNode.store.withdrawals.get(reference);
      if (!record || record.status === 'asking') return true;
      this.simulatedNode.report({ type: 'answered', request, outcome: { record, replayed } });
      return false;
    });
  }

  #perform(job: Job, effect: Effect, commits: boolean, learnsOutcome: boolean): unknown {
    const { simulatedNode } = this;
    switch (effect.type) {
      case 'read':
        return new Books(this.memory, simulatedNode.store.read(effect.readSet));
      case 'send':
        return simulatedNode.cut ? undefined : simulatedNode.report({ type: 'sent', packet: effect.packet });
      case 'reply':
        for (const outcome of effect.outcomes) this.#reply(job, outcome);
        return undefined;
      case 'transact': {
        const before = simulatedNode.store.read(effect.readSet);
        const books = new Books(this.memory, before, simulatedNode.nextToken());
        const result = effect.decide(books);
        if (!commits) return undefined;
        const changes = books.changes();
        simulatedNode.commit({
          type: 'committed',
          node: simulatedNode.id,
          task: job.task,
          purpose: effect.purpose,
          before,
          changes,
        });
        if (learnsOutcome)
          for (const backgroundTask of backgroundTasksAfter(simulatedNode.id, changes))
            this.enqueueBackgroundTask(backgroundTask);
        return result;
      }
      default:
        throw new Error('A handler may yield only effects. Is a `yield` missing its `*`?');
    }
  }

  #reply(job: Job, outcome: AnyOutcome): void {
    const request = job.callers[0];
    if (!request) throw new Error('The handler gave more replies than it had requests');
    if ('record' in outcome && 'status' in outcome.record && outcome.record.status === 'asking') {
      const reference = withdrawalReference(outcome.record);
      this.awaitingDecision.push({ request, reference, replayed: outcome.replayed });
      this.answerDecided();
    } else {
      this.simulatedNode.report({ type: 'answered', request, outcome });
    }
    job.callers.shift();
  }

  #begin(job: Job): void {
    if (!job.handler && (this.recovered || job.task.type === 'recover')) this.#resume(job, undefined);
  }

  /**
   * Resumes a handler. Setting a timer is not a separate step, because timers die with the process, so a crash just
   * before it equals a crash just after.
   */
  #resume(job: Job, result: unknown): void {
    this.simulatedNode.beforeResuming?.(this, job);
    try {
      job.handler ??= this.#protocol(this.memory, job.task);
      let next = result instanceof DatabaseFailure ? job.handler.throw(result) : job.handler.next(result);
      for (let timers = 0; !next.done && next.value?.type === 'schedule'; timers++) {
        if (timers > maxTimersPerStep) throw new Error('The handler sets timers without end');
        this.#setTimer(next.value.backgroundTask, next.value.afterMs);
        next = job.handler.next();
      }
      if (!next.done && !next.value) throw new Error('A handler may yield only effects');
      job.effect = next.done ? null : next.value;
    } catch (error) {
      this.#threw(job, error);
      return;
    }
    if (job.effect) this.simulatedNode.report({ type: 'ready', worker: this, job });
    else this.#complete(job);
  }

  #setTimer(backgroundTask: BackgroundTask, afterMs: number): void {
    const timer = { key: backgroundTaskKey(backgroundTask), backgroundTask, afterMs };
    this.timers.set(timer.key, timer);
    this.simulatedNode.report({ type: 'timer-set', worker: this, timer });
  }

  #complete(job: Job): void {
    this.#leaveSerialQueue(job);
    if (this.recovered || job.task.type !== 'recover') return;
    this.recovered = true;
    if (!this.simulatedNode.cut) this.enqueueBackgroundTask({ type: 'announce' });
    for (const [first] of [...this.serialQueues.values()]) if (first) this.#begin(first);
  }

  #threw(job: Job, error: unknown): void {
    if (!(error instanceof DatabaseFailure || error instanceof NotCompared))
      this.simulatedNode.report({ type: 'threw', node: this.simulatedNode.id, task: job.task, error });
    this.#abandon(job);
  }

  #abandon(job: Job): void {
    this.#leaveSerialQueue(job);
    // Recovery starts from a timer, because a `recover` handler that throws at once would otherwise loop inside this
    // step.
    this.#setTimer({ type: 'recover' }, 0);
  }

  #leaveSerialQueue(job: Job): void {
    job.effect = null;
    this.#disappointCallers(job);
    const jobs = this.serialQueues.get(job.serialQueue) ?? [];
    jobs.shift();
    if (jobs[0]) this.#begin(jobs[0]);
    else this.serialQueues.delete(job.serialQueue);
  }

  #disappointCallers(job: Job): void {
    for (const request of job.callers) this.simulatedNode.report({ type: 'unanswered', request });
  }
}

export function canMeet({ type }: Effect, move: SerialQueueMove['type']): boolean {
  return move === 'step' || type === 'transact' || (type === 'read' && move === 'failed-transaction');
}

function isSameBackgroundTask(task: Task, backgroundTask: BackgroundTask): boolean {
  return (
    task.type === backgroundTask.type && backgroundTaskKey(task as BackgroundTask) === backgroundTaskKey(backgroundTask)
  );
}

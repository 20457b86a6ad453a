import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Books } from '../model/books.ts';
import { type CrashPoint, commitPoints, publishPoints } from '../model/crash-points.ts';
import { DatabaseFailure, type Effect, type Protocol, type Purpose } from '../model/effects.ts';
import { NotCompared, Unavailable } from '../model/errors.ts';
import type { Node } from '../model/node.ts';
import type { Packet } from '../model/packets.ts';
import type { AnyOutcome } from '../model/requests.ts';
import type { Changes, ReadSet, Rows } from '../model/store.ts';
import { type BackgroundTask, backgroundTasksAfter, serialQueueOf, type Task } from '../model/tasks.ts';
import { BackgroundTasks } from './background-tasks.ts';
import type { Logger } from './logger.ts';
import { SerialQueues } from './serial-queues.ts';

const recoverAfterMs = 100;

/** The log message for a handler that failed because of a bug, and not because of an outage. */
export const handlerThrew = 'a handler threw';

/** Given a transaction's changes, what to do between its writes and its commit, if anything. */
export type Interruption = (changes: Changes) => (() => Promise<unknown>) | undefined;

/** A node's database, as the interpreter uses it. */
export interface Store {
  read(readSet: ReadSet): Promise<Rows>;
  transact(readSet: ReadSet, decide: (rows: Rows) => Changes, interruption?: Interruption): Promise<Changes>;
}

export interface Surroundings {
  readonly store: Store;
  readonly log: Logger;
  /** Hands a packet to the broker. This never rejects: a packet that cannot be sent is simply lost. */
  publish(packet: Packet): Promise<void>;
  /** If a test has asked for a crash at one of these points, returns a function that kills the process. */
  crashAt(points: readonly CrashPoint[]): (() => Promise<never>) | undefined;
  /** Called after each commit. `before` is the rows that the transaction loaded. */
  committed(purpose: Purpose, changes: Changes, before: Rows): void;
  /** How many API callers are waiting for an outcome, such as the final status of a transfer. */
  waitingCallers(): number;
  /** In slow motion, resolves when the background task may start. */
  hold?(backgroundTask: BackgroundTask): Promise<void> | undefined;
}

type Reply = (outcomes: readonly AnyOutcome[]) => void;
type TransactEffect = Extract<Effect, { type: 'transact' }>;

/** Runs the protocol's handlers, which are generators, and does the I/O that they yield: SQL, sends and timers. */
export class Interpreter {
  readonly node: Node;
  readonly backgroundTasks = new BackgroundTasks(
    (backgroundTask, started) => {
      const run = (): Promise<void> => this.#run(backgroundTask, undefined, started);
      return this.#world.hold?.(backgroundTask)?.then(run) ?? run();
    },
    () => this.#world.waitingCallers(),
  );
  readonly #protocol: Protocol;
  readonly #world: Surroundings;
  readonly #serialQueues = new SerialQueues();
  #lastFailure = '';
  /** Resolves when the latest transaction has decided what to save, or has failed. */
  #decided: Promise<void> = Promise.resolve();

  constructor(node: Node, protocol: Protocol, world: Surroundings) {
    this.node = node;
    this.#protocol = protocol;
    this.#world = world;
  }

  run(task: Task, reply?: Reply): Promise<void> {
    return this.#run(task, reply);
  }

  async read(readSet: ReadSet): Promise<Books> {
    return new Books(this.node, await this.#world.store.read(readSet));
  }

  /**
   * Resolves once the waiting transactions have been handed to the database. Work that follows a commit, such as
   * answering callers, waits for this, so that it is done while the database saves the next transaction.
   */
  async spareTime(): Promise<void> {
    await nextTurn();
    await this.#decided;
    await nextTurn();
  }

  /** Starts no more background tasks, and waits for the handlers that are running. */
  async stop(): Promise<void> {
    this.backgroundTasks.stop();
    await this.#serialQueues.drained();
  }

  #run(task: Task, reply?: Reply, started?: () => void): Promise<void> {
    return this.#serialQueues.run(serialQueueOf(task), async () => {
      started?.();
      try {
        const handler = this.#protocol(this.node, task);
        let step = handler.next();
        while (!step.done) {
          let result: unknown;
          try {
            result = await this.#perform(step.value, reply);
          } catch (error) {
            if (!('catchable' in step.value)) throw error;
            this.#failed(task, error as Error);
            step = handler.throw(new DatabaseFailure((error as Error).message, { cause: error }));
            continue;
          }
          step = handler.next(result);
        }
      } catch (error) {
        this.#failed(task, error instanceof Error ? error : new Error(String(error)));
        throw error;
      }
    });
  }

  #perform(effect: Effect, reply: Reply | undefined): unknown {
    switch (effect.type) {
      case 'transact':
        return this.#queue(effect);
      case 'read':
        return this.read(effect.readSet);
      case 'send':
        return this.#send(effect.packet);
      case 'reply':
        return reply?.(effect.outcomes);
      case 'schedule':
        return this.backgroundTasks.schedule(effect.backgroundTask, effect.afterMs);
    }
  }

  /** Runs transactions one at a time. The database's lock would ensure that too, but each would hold a connection. */
  #queue(transaction: TransactEffect): Promise<unknown> {
    let decided!: () => void;
    this.#decided = new Promise((resolve) => {
      decided = resolve;
    });
    return this.#serialQueues.run('transact', () => this.#transact(transaction, decided).finally(decided));
  }

  async #transact({ purpose, readSet, decide }: TransactEffect, decided: () => void): Promise<unknown> {
    let result: unknown;
    let before!: Rows;
    const changes = await this.#world.store.transact(
      readSet,
      (rows) => {
        before = rows;
        const books = new Books(this.node, rows, randomUUID().slice(-12));
        result = decide(books);
        decided();
        return books.changes();
      },
      (written) => this.#world.crashAt(commitPoints('before', purpose, written)),
    );
    this.#lastFailure = '';
    this.#world.committed(purpose, changes, before);
    await this.#world.crashAt(commitPoints('after', purpose, changes))?.();
    for (const backgroundTask of backgroundTasksAfter(this.node.id, changes)) {
      void this.spareTime().then(() => this.backgroundTasks.schedule(backgroundTask, 0));
    }
    return result;
  }

  async #send(packet: Packet): Promise<void> {
    await this.#world.crashAt(publishPoints('before', packet))?.();
    this.backgroundTasks.noteSent(packet);
    await this.#world.publish(packet);
    await this.#world.crashAt(publishPoints('after', packet))?.();
  }

  /** After a failure, the handler's transaction may or may not have committed, so `recover` rereads the database. */
  #failed(task: Task, error: Error): void {
    // An outage fails every handler in the same way, many times a second, so a repeated error is not logged again.
    const what = error instanceof Unavailable ? 'a handler failed' : handlerThrew;
    const isNews = error.message !== this.#lastFailure && !(error instanceof NotCompared);
    if (isNews) this.#world.log.warn({ err: error, task: task.type }, what);
    this.#lastFailure = error.message;
    this.backgroundTasks.scheduleOnce({ type: 'recover' }, recoverAfterMs);
  }
}

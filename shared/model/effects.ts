import type { Books } from './books.ts';
import type { Node } from './node.ts';
import type { Packet } from './packets.ts';
import type { AnyOutcome } from './requests.ts';
import type { ReadSet } from './store.ts';
import type { BackgroundTask, Task } from './tasks.ts';

/** What a transaction is for. Traces show this name, and crash points are named after it. */
export type Purpose =
  'submit' | 'apply' | 'release' | 'withdraw' | 'time-out' | 'register' | 'recover' | 'join' | 'halt';

export type Effect =
  | {
      readonly type: 'transact';
      readonly purpose: Purpose;
      readonly readSet: ReadSet;
      readonly decide: (books: Books) => unknown;
      readonly catchable?: true;
    }
  | { readonly type: 'read'; readonly readSet: ReadSet; readonly catchable?: true }
  | { readonly type: 'send'; readonly packet: Packet }
  | { readonly type: 'reply'; readonly outcomes: readonly AnyOutcome[] }
  | { readonly type: 'schedule'; readonly backgroundTask: BackgroundTask; readonly afterMs: number };

/**
 * A handler is a generator that does no I/O itself. It yields effects, such as "run this transaction", and an
 * interpreter carries them out. The process may die between any two effects. If the database fails, the handler is not
 * resumed, and its last transaction may or may not have committed.
 */
export type Handler<Result = void> = Generator<Effect, Result, unknown>;

/** Thrown into a handler when a `catchable` effect fails. Only labs set that flag, as a student may write `catch`. */
export class DatabaseFailure extends Error {}

/** Starts the right handler for a task. An interpreter needs nothing else from the protocol. */
export type Protocol = (node: Node, task: Task) => Handler;

/** Runs one transaction: locks the node's row, loads `readSet`, lets `decide` change those rows, and commits. */
export function* transact<Result>(
  purpose: Purpose,
  readSet: ReadSet,
  decide: (books: Books) => Result,
): Handler<Result> {
  return (yield { type: 'transact', purpose, readSet, decide }) as Result;
}

/** Loads committed rows, with no lock. They may be out of date by the next effect. */
export function* read(readSet: ReadSet = {}): Handler<Books> {
  return (yield { type: 'read', readSet }) as Books;
}

/** Hands a packet to the message broker. The call never throws, but the packet may be lost. */
export function* send(packet: Packet): Handler {
  yield { type: 'send', packet };
}

/** Answers the callers that wait for this task: one outcome for each of its next unanswered requests, in order. */
export function* reply(outcomes: readonly AnyOutcome[]): Handler {
  yield { type: 'reply', outcomes };
}

/** Runs a background task after a delay, replacing any earlier timer for that task. A crash loses all timers. */
export function* schedule(backgroundTask: BackgroundTask, afterMs = 0): Handler {
  yield { type: 'schedule', backgroundTask, afterMs };
}

import type { Books } from './books.ts';
import type { Node } from './node.ts';
import type { Packet } from './packets.ts';
import type { AnyOutcome } from './requests.ts';
import type { ReadSet } from './store.ts';
import type { BackgroundTask, Task } from './tasks.ts';

/** Names a transaction in traces and crash points. */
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
 * A handler yields effects and an interpreter carries them out. The process may die between any two.
 * If the database fails, the handler is not resumed, and its last transaction may or may not have committed.
 */
export type Handler<Result = void> = Generator<Effect, Result, unknown>;

/** Thrown into a handler whose effect is `catchable`. Only the labs ask for that, since a student may write `catch`. */
export class DatabaseFailure extends Error {}

/** The whole protocol, as an interpreter sees it. */
export type Protocol = (node: Node, task: Task) => Handler;

/** One local transaction: lock the node, load what is needed, decide, save, commit. */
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

/** Hands a packet to the broker. This never fails, and promises nothing. */
export function* send(packet: Packet): Handler {
  yield { type: 'send', packet };
}

/** Answers the task's next requests, in order. */
export function* reply(outcomes: readonly AnyOutcome[]): Handler {
  yield { type: 'reply', outcomes };
}

/** Sets the timer for a background task, in place of any that it had. Timers die with the process. */
export function* schedule(backgroundTask: BackgroundTask, afterMs = 0): Handler {
  yield { type: 'schedule', backgroundTask, afterMs };
}

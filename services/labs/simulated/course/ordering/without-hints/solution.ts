import { type Handler, type Message, transact } from 'queuebank/lab';

/** At bank A or B, for every debit or credit that the broker delivers. */
export function* receive(message: Message): Handler {
  // Replace this file with your own solution of lab 3.
  yield* transact((books) => {});
}

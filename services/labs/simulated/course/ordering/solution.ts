import { type Handler, type Message, read, transact } from 'queuebank/lab';

/** At bank A or B, for every debit or credit that the broker delivers. */
export function* receive(message: Message): Handler {
  // Most copies can be turned away without taking the lock.
  const nq = yield* read((books) => books.nq());
  if (message.seq <= nq) return;

  yield* transact((books) => {
    books.post(message.account, message.kind === 'debit' ? -message.amount : message.amount);
    books.setNq(message.seq);
  });
}

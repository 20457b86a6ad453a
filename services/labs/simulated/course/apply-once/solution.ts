import { type Handler, type Message, transact } from 'queuebank/lab';

const applied = new Set<number>();

/** At bank A or B, for every debit or credit that the broker delivers. */
export function* receive(message: Message): Handler {
  if (applied.has(message.seq)) return;

  const change = message.kind === 'debit' ? -message.amount : message.amount;
  yield* transact((books) => books.post(message.account, change));
  applied.add(message.seq);

  // The money is safe. Now let the sender know that it can stop.
  yield* transact((books) => books.setNq(message.seq));
}

import { type Books, type Handler, type Message, read, transact } from 'queuebank/lab';

function applyIfNext(books: Books, { seq, kind, account, amount }: Message): void {
  const nq = books.nq();
  if (seq <= nq || seq > nq + 1) return;
  books.setNq(nq + 1);
  books.post(account, kind === 'credit' ? amount : -amount);
}

// NQ only grows, so a stale read is good enough to turn a copy away.
export function* receive(message: Message): Handler {
  if (message.seq > (yield* read((books) => books.nq()))) yield* transact((books) => applyIfNext(books, message));
}

import { type Handler, type Message, transact } from 'queuebank/lab';

export function* receive(message: Message): Handler {
  const change = message.kind === 'debit' ? -message.amount : message.amount;
  yield* transact((books) => {
    if (message.seq <= books.nq()) return;
    books.post(message.account, change);
    books.setNq(message.seq);
  });
}

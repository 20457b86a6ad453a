import { type Handler, type Message, transact } from 'queuebank/lab';

export function* receive(message: Message): Handler {
  yield* transact((books) => {
    if (message.seq !== books.nq() + 1) return;
    books.post(message.account, message.kind === 'debit' ? -message.amount : message.amount);
    books.setNq(message.seq);
  });
}

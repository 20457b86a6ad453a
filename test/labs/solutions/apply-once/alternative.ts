import { type Handler, type Message, read, transact } from 'queuebank/lab';

const signs = { debit: -1n, credit: 1n };

// Right only while one worker gets the messages in order, which is all that this lab asks.
export function* receive({ seq, kind, account, amount }: Message): Handler {
  const next = 1 + (yield* read((books) => books.nq()));
  if (seq === next) {
    yield* transact((books) => {
      books.setNq(next);
      books.post(account, signs[kind] * amount);
    });
  }
}

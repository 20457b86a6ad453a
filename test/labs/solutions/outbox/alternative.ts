import { type Answer, type Handler, type Request, read, reply, transact } from 'queuebank/lab';

// Looks first without the lock, and again with it.
export function* submit(request: Request): Handler {
  let answer: Answer = 'replayed';
  if (!(yield* read((books) => books.findTransfer(request.id)))) {
    yield* transact((books) => {
      if (books.findTransfer(request.id) !== undefined) return;
      const legs = [
        ['credit', request.payeeBank],
        ['debit', request.payerBank],
      ] as const;
      for (const [kind, bank] of legs) books.enqueue(bank, { ...request, kind });
      books.recordTransfer(request);
      answer = 'accepted';
    });
  }
  yield* reply(answer);
}

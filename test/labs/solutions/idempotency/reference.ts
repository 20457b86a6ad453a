import { type Answer, type Handler, type Request, reply, transact } from 'queuebank/lab';

export function* submit(request: Request): Handler {
  const answer = yield* transact((books): Answer => {
    const earlier = books.findTransfer(request.id);
    if (earlier) {
      const same = earlier.from === request.from && earlier.to === request.to && earlier.amount === request.amount;
      return same ? 'replayed' : 'key-reused';
    }
    books.recordTransfer(request);
    books.enqueue(request.payerBank, { kind: 'debit', ...request });
    books.enqueue(request.payeeBank, { kind: 'credit', ...request });
    return 'accepted';
  });
  yield* reply(answer);
}

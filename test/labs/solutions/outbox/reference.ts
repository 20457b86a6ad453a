import { type Handler, type Request, reply, transact } from 'queuebank/lab';

export function* submit(request: Request): Handler {
  const isNew = yield* transact((books) => {
    if (books.findTransfer(request.id)) return false;
    books.recordTransfer(request);
    books.enqueue(request.payerBank, { kind: 'debit', ...request });
    books.enqueue(request.payeeBank, { kind: 'credit', ...request });
    return true;
  });
  yield* reply(isNew ? 'accepted' : 'replayed');
}

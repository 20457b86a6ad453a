import { type Handler, type Request, reply, transact } from 'queuebank/lab';

const seenKeys = new Set<string>();

/** At the clearing bank, for every request. A caller that gets no answer sends its request again. */
export function* submit(request: Request): Handler {
  if (seenKeys.has(request.id)) {
    yield* reply('replayed');
    return;
  }

  yield* transact((books) => {
    books.recordTransfer(request);
    books.enqueue(request.payerBank, { kind: 'debit', ...request });
    books.enqueue(request.payeeBank, { kind: 'credit', ...request });
  });
  seenKeys.add(request.id);
  yield* reply('accepted');
}

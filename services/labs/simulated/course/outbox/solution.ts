import { type Handler, publish, type Request, read, reply, transact } from 'queuebank/lab';

/** At the clearing bank, for every request. A caller that gets no answer sends its request again. */
export function* submit(request: Request): Handler {
  const earlier = yield* read((books) => books.findTransfer(request.id));
  if (earlier) {
    yield* reply('replayed');
    return;
  }

  yield* publish(request.payerBank, { kind: 'debit', ...request });
  yield* publish(request.payeeBank, { kind: 'credit', ...request });
  // Recorded last, so that a transfer on record has always been sent.
  yield* transact((books) => books.recordTransfer(request));
  yield* reply('accepted');
}

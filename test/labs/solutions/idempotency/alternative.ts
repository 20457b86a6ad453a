import * as lab from 'queuebank/lab';

// A cache in front of the database. Losing it costs only time.
const known = new Map<string, string>();

const meaning = ({ from, to, amount }: lab.Payment) => [from, to, amount].join(' ');

function* store(request: lab.Request): lab.Handler<boolean> {
  let stored: lab.Payment | undefined;
  yield* lab.transact((books) => {
    stored = books.findTransfer(request.id);
    if (stored) return;
    books.enqueue(request.payeeBank, { ...request, kind: 'credit' });
    books.enqueue(request.payerBank, { ...request, kind: 'debit' });
    books.recordTransfer(request);
  });
  known.set(request.id, meaning(stored ?? request));
  return stored === undefined;
}

export function* submit(request: lab.Request): lab.Handler {
  if (!known.has(request.id) && (yield* store(request))) return yield* lab.reply('accepted');
  yield* lab.reply(known.get(request.id) === meaning(request) ? 'replayed' : 'key-reused');
}

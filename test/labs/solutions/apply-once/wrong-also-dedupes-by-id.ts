// WRONG: also skips posting a transfer id it has seen; the credit of a transfer within one bank is dropped.
import { transact } from 'queuebank/lab';

const signed = (m) => (m.kind === 'debit' ? -m.amount : m.amount);

const ids = new Set();
export function* receive(m) {
  const posted = yield* transact((b) => {
    if (m.seq <= b.nq()) return false;
    if (!ids.has(m.id)) b.post(m.account, signed(m));
    b.setNq(m.seq);
    return true;
  });
  if (posted) ids.add(m.id);
}

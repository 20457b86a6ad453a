// WRONG: the first message is checked under the lock, but buffered ones are drained in later transactions with no re-check; a second worker doubles them.
import { transact } from 'queuebank/lab';

const signed = (m) => (m.kind === 'debit' ? -m.amount : m.amount);

const early = new Map();
export function* receive(m) {
  const r = yield* transact((b) => {
    if (m.seq <= b.nq()) return 'old';
    if (m.seq > b.nq() + 1) return 'early';
    b.post(m.account, signed(m));
    b.setNq(m.seq);
    return 'done';
  });
  if (r === 'early') early.set(m.seq, m);
  if (r !== 'done') return;
  for (let s = m.seq + 1; early.has(s); s++) {
    const n = early.get(s);
    early.delete(s);
    yield* transact((b) => {
      b.post(n.account, signed(n));
      b.setNq(s);
    });
  }
}

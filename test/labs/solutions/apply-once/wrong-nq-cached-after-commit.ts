// WRONG: NQ is loaded once and cached; after a commit whose answer is lost the cache is stale and the copy posts twice.
import { read, transact } from 'queuebank/lab';

const signed = (m) => (m.kind === 'debit' ? -m.amount : m.amount);

let nq: number | undefined;
export function* receive(m) {
  nq ??= yield* read((b) => b.nq());
  if (m.seq <= nq) return;
  yield* transact((b) => {
    b.post(m.account, signed(m));
    b.setNq(m.seq);
  });
  nq = m.seq;
}

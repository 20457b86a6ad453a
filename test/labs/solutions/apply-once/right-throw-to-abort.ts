// RIGHT by the handout ('If the function that you give to transact throws, the transaction writes nothing. Any OTHER exception ... fails'): aborts a copy by throwing.
import { transact } from 'queuebank/lab';

const signed = (m) => (m.kind === 'debit' ? -m.amount : m.amount);

export function* receive(m) {
  yield* transact((b) => {
    if (m.seq <= b.nq()) throw new Error('duplicate');
    b.post(m.account, signed(m));
    b.setNq(m.seq);
  });
}

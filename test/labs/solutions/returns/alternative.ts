import type { Books, Payment } from 'queuebank/lab';

const toPayer =
  (sign: bigint) =>
  (books: Books, { from, amount }: Payment) =>
    books.post(from, sign * amount);

const onDebit = toPayer(-1n);
const onRefund = toPayer(1n);

function onCredit(books: Books, { id, from, to, amount }: Payment) {
  const payee = books.account(to);
  if (!payee.closed) return books.post(payee.id, amount);
  books.enqueue(books.clearing, { id, from, to, amount, kind: 'bounced' });
}

function onBounced(books: Books, { id, from, to, amount }: Payment) {
  const home = books.bankOf(from);
  books.enqueue(home, { id, from, to, amount, kind: 'refund' });
}

export { onBounced, onCredit, onDebit, onRefund };

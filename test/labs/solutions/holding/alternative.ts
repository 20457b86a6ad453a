import type { Books, MessageKind, Payment } from 'queuebank/lab';

type Step = (books: Books, payment: Payment) => void;

/** A step at the clearing bank: how A3 and A4 move, and what is sent on. */
function step(requested: bigint, confirmed: bigint, next?: MessageKind, party?: 'from' | 'to'): Step {
  return (books, payment) => {
    if (next) books.enqueue(party ? books.bankOf(payment[party]) : books.clearing, { ...payment, kind: next });
    books.post(books.holding.confirmed, confirmed * payment.amount);
    books.post(books.holding.requested, requested * payment.amount);
  };
}

export const onRequest = step(1n, 0n, 'debit-if-funded', 'from');
export const onConfirmed = step(-1n, 1n, 'release');
export const onRefused = step(-1n, 0n);
export const onRelease = step(0n, -1n, 'credit', 'to');

export const onDebit: Step = (books, payment) => {
  const { balance, closed } = books.account(payment.from);
  if (closed || balance - payment.amount < 0n) {
    return books.enqueue(books.clearing, { ...payment, kind: 'refused' });
  }
  books.enqueue(books.clearing, { ...payment, kind: 'confirmed' });
  books.post(payment.from, -payment.amount);
};

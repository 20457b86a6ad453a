import type { Books, Payment } from 'queuebank/lab';

export function onDebit(books: Books, payment: Payment): void {
  books.post(payment.from, -payment.amount);
}

export function onCredit(books: Books, payment: Payment): void {
  if (books.account(payment.to).closed) books.enqueue(books.clearing, { kind: 'bounced', ...payment });
  else books.post(payment.to, payment.amount);
}

export function onBounced(books: Books, payment: Payment): void {
  books.enqueue(books.bankOf(payment.from), { kind: 'refund', ...payment });
}

export function onRefund(books: Books, payment: Payment): void {
  books.post(payment.from, payment.amount);
}

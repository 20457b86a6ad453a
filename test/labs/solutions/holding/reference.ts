import type { Books, Payment } from 'queuebank/lab';

export function onRequest(books: Books, payment: Payment): void {
  books.post(books.holding.requested, payment.amount);
  books.enqueue(books.bankOf(payment.from), { kind: 'debit-if-funded', ...payment });
}

export function onDebit(books: Books, payment: Payment): void {
  const payer = books.account(payment.from);
  const funded = payer.balance >= payment.amount;
  if (funded) books.post(payment.from, -payment.amount);
  books.enqueue(books.clearing, { kind: funded ? 'confirmed' : 'refused', ...payment });
}

export function onConfirmed(books: Books, payment: Payment): void {
  books.post(books.holding.requested, -payment.amount);
  books.post(books.holding.confirmed, payment.amount);
  books.enqueue(books.clearing, { kind: 'release', ...payment });
}

export function onRefused(books: Books, { amount }: Payment): void {
  books.post(books.holding.requested, -amount);
}

export function onRelease(books: Books, payment: Payment): void {
  books.post(books.holding.confirmed, -payment.amount);
  books.enqueue(books.bankOf(payment.to), { kind: 'credit', ...payment });
}

import type { Books, Payment } from 'queuebank/lab';

/** At the clearing bank: a new transfer. */
export function onRequest(books: Books, payment: Payment): void {
  books.post(books.holding.requested, payment.amount);
  books.enqueue(books.bankOf(payment.from), { kind: 'debit-if-funded', ...payment });
  // Both messages arrive exactly once, so the payee need not wait.
  books.enqueue(books.bankOf(payment.to), { kind: 'credit', ...payment });
}

/** At the payer's bank: 'debit-if-funded' has arrived. */
export function onDebit(books: Books, payment: Payment): void {
  if (books.account(payment.from).balance < payment.amount) return;
  books.post(payment.from, -payment.amount);
  books.enqueue(books.clearing, { kind: 'confirmed', ...payment });
}

/** At the clearing bank: 'confirmed' has arrived. */
export function onConfirmed(books: Books, payment: Payment): void {
  books.post(books.holding.requested, -payment.amount);
  books.post(books.holding.confirmed, payment.amount);
  books.enqueue(books.clearing, { kind: 'release', ...payment });
}

/** At the clearing bank: 'refused' has arrived. */
export function onRefused(books: Books, payment: Payment): void {}

/** At the clearing bank: 'release' has arrived. */
export function onRelease(books: Books, payment: Payment): void {
  books.post(books.holding.confirmed, -payment.amount);
}

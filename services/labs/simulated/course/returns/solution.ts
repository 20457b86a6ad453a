import type { Books, Cents, Payment } from 'queuebank/lab';

/** A closed account takes no more entries. */
function postIfOpen(books: Books, account: string, amount: Cents): void {
  if (!books.account(account).closed) books.post(account, amount);
}

/** At the payer's bank. */
export function onDebit(books: Books, payment: Payment): void {
  postIfOpen(books, payment.from, -payment.amount);
}

/** At the payee's bank. */
export function onCredit(books: Books, payment: Payment): void {
  postIfOpen(books, payment.to, payment.amount);
}

/** At the clearing bank: 'bounced' has arrived. */
export function onBounced(books: Books, payment: Payment): void {}

/** At the payer's bank: 'refund' has arrived. */
export function onRefund(books: Books, payment: Payment): void {
  postIfOpen(books, payment.from, payment.amount);
}

import type { Books } from '../../model/books.ts';
import type { Payment, RefusedMessage } from '../../model/messages.ts';
import { credit, debit, transferMessage, whyCannotPay } from '../apply/debit-and-credit.ts';
import { enqueueOrApply } from '../outbox/enqueue.ts';

// The holding route, step by step. The payee gets nothing until the payer's bank has taken the money. Two accounts at
// the clearing bank track it meanwhile: A3 holds what has been requested, and A4 what has been confirmed.

/** 1. At the clearing bank: note the amount in A3 and ask the payer's bank. Returns the debit's number. */
export function request(books: Books, payment: Payment): number | null {
  books.post(books.network.holding.requested, payment.amount, 'requested', payment.id);
  return enqueueOrApply(
    books,
    books.listing(payment.from).bank,
    transferMessage('debit-if-funded', payment),
    debitIfFunded,
  );
}

/** 2. At the payer's bank: take the money if it is there, and say whether it was. */
export function debitIfFunded(books: Books, payment: Payment): void {
  const { clearing } = books.network;
  const { id, from, to, amount } = payment;
  const reason = whyCannotPay(books.account(from), amount);
  if (reason) {
    enqueueOrApply(books, clearing, { kind: 'refused', id, from, to, amount, reason }, refuse);
  } else {
    debit(books, payment);
    enqueueOrApply(books, clearing, transferMessage('confirmed', payment), confirm);
  }
}

/** 3. At the clearing bank: move the amount from A3 to A4, and enqueue a message to itself that triggers step 4. */
export function confirm(books: Books, payment: Payment): void {
  const { requested, confirmed } = books.network.holding;
  books.post(requested, -payment.amount, 'confirmed', payment.id);
  books.post(confirmed, payment.amount, 'confirmed', payment.id);
  books.enqueue(books.self, transferMessage('release', payment));
}

/** Step 3 if the payer lacks the funds: take the amount out of A3, and record the transfer as refused. */
export function refuse(books: Books, { id, amount, reason }: RefusedMessage): void {
  books.post(books.network.holding.requested, -amount, 'refused', id);
  books.recordStep({ transfer: id, kind: 'refused', seq: null, reason });
}

/** 4. At the clearing bank: take the amount out of A4 and send the credit. */
export function release(books: Books, payment: Payment): void {
  books.post(books.network.holding.confirmed, -payment.amount, 'released', payment.id);
  const seq = enqueueOrApply(books, books.listing(payment.to).bank, transferMessage('credit', payment), credit);
  books.recordStep({ transfer: payment.id, kind: 'released', seq, reason: null });
}

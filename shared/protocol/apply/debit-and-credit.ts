import type { Books } from '../../model/books.ts';
import type { Payment, RefusalReason, TransferMessage } from '../../model/messages.ts';
import type { Cents } from '../../model/money.ts';
import type { Account, Route } from '../../model/records.ts';
import { enqueueOrApply } from '../outbox/enqueue.ts';

export function transferMessage(kind: TransferMessage['kind'], { id, from, to, amount }: Payment): TransferMessage {
  return { kind, id, from, to, amount };
}

/** Why this account cannot pay, or null if it can. The holding route (collect first, then pay) never overdraws. */
export function whyCannotPay(payer: Account, amount: Cents, route: Route = 'holding'): RefusalReason | null {
  if (payer.closed) return 'payer-closed';
  const mayOverdraw = payer.overdraft && route !== 'holding';
  return mayOverdraw || payer.balance >= amount ? null : 'insufficient-funds';
}

/** Debits the payer even if the account is closed or short of funds, as the payee may have been credited already. */
export function debit(books: Books, { id, from, amount }: Payment): void {
  books.post(from, -amount, 'debit', id);
}

export function credit(books: Books, payment: Payment): void {
  const { id, to, amount } = payment;
  if (books.account(to).closed)
    enqueueOrApply(books, books.network.clearing, transferMessage('bounced', payment), bounce);
  else books.post(to, amount, 'credit', id);
}

/** At the clearing bank: the payee's account was closed and the credit has come back, so the payer is refunded. */
export function bounce(books: Books, payment: Payment): void {
  const seq = enqueueOrApply(books, books.listing(payment.from).bank, transferMessage('refund', payment), refund);
  books.recordStep({ transfer: payment.id, kind: 'bounced', seq, reason: 'payee-closed' });
}

/** Credits the payer even if the account is closed, because the money has nowhere else to go. */
export function refund(books: Books, { id, from, amount }: Payment): void {
  books.post(from, amount, 'refund', id);
}

import type { Books } from '../../model/books.ts';
import { approvedAccount, incomeAccount } from '../../model/internal-accounts.ts';
import type { AtmMessage, WithdrawalDetails } from '../../model/messages.ts';
import { withdrawalReference } from '../../model/records.ts';
import { enqueueFor } from '../outbox/enqueue.ts';

// The bank's side of a withdrawal. The queues keep order, so `authorize` comes before `paid` or `cancelled`.

export function detailsOf({ id, atm, bank, account, amount }: WithdrawalDetails): WithdrawalDetails {
  return { id, atm, bank, account, amount };
}

/** Approves a withdrawal only if the balance covers it, even where an overdraft is allowed, and reserves the money. */
export function authorize(books: Books, message: AtmMessage): void {
  const details = detailsOf(message);
  const { closed, balance } = books.account(details.account);
  if (closed || balance < details.amount) {
    const reason = closed ? 'account-closed' : 'insufficient-funds';
    enqueueFor(books, details.atm, { kind: 'declined', ...details, reason });
    return;
  }
  const reference = withdrawalReference(details);
  books.post(details.account, -details.amount, 'withdrawal', reference);
  books.post(approvedAccount(books.self), details.amount, 'withdrawal', reference);
  books.saveWithdrawal({ ...details, status: 'approved', mode: 'normal', reason: null });
  enqueueFor(books, details.atm, { kind: 'approved', ...details });
}

/** Leaves exactly one debit if cash was paid and none if it was not, whichever way the bank had answered. */
export function settleWithdrawal(books: Books, message: AtmMessage): void {
  const details = detailsOf(message);
  const reference = withdrawalReference(details);
  const paid = message.kind === 'paid';
  const approval = books.findWithdrawal(details);
  if (approval) {
    books.post(approvedAccount(books.self), -details.amount, paid ? 'cash' : 'reversal', reference);
    if (!paid) books.post(details.account, details.amount, 'reversal', reference);
    books.saveWithdrawal({ ...approval, status: paid ? 'paid' : 'cancelled' });
  } else if (paid) {
    postOfflineWithdrawal(books, details);
  }
  enqueueFor(books, details.atm, { kind: 'posted', ...details });
}

/** Debits cash that an ATM paid without approval. It cannot be refused now, so overdrawing costs a penalty instead. */
function postOfflineWithdrawal(books: Books, details: WithdrawalDetails): void {
  const reference = withdrawalReference(details);
  const penalty = books.network.overdraftPenalty;
  books.post(details.account, -details.amount, 'withdrawal', reference);
  if (books.account(details.account).balance < 0n && penalty > 0n) {
    books.post(details.account, -penalty, 'penalty', reference);
    books.post(incomeAccount(books.self), penalty, 'penalty', reference);
  }
  books.saveWithdrawal({ ...details, status: 'paid', mode: 'partition', reason: null });
}

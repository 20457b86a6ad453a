import type { Books } from '../../model/books.ts';
import { approvedAccount, incomeAccount } from '../../model/internal-accounts.ts';
import type { AtmMessage, Cashing } from '../../model/messages.ts';
import { withdrawalReference } from '../../model/records.ts';
import { enqueueFor } from './routing.ts';

// The bank's side of a withdrawal. The queues keep order, so `authorize` comes before `paid` or `cancelled`.

export function cashingOf({ id, atm, bank, account, amount }: Cashing): Cashing {
  return { id, atm, bank, account, amount };
}

/** Approves only what the balance covers, overdraft or not, and sets that amount aside. */
export function authorize(books: Books, message: AtmMessage): void {
  const cashing = cashingOf(message);
  const { closed, balance } = books.account(cashing.account);
  if (closed || balance < cashing.amount) {
    const reason = closed ? 'account-closed' : 'insufficient-funds';
    enqueueFor(books, cashing.atm, { kind: 'declined', ...cashing, reason });
    return;
  }
  const reference = withdrawalReference(cashing);
  books.post(cashing.account, -cashing.amount, 'withdrawal', reference);
  books.post(approvedAccount(books.self), cashing.amount, 'withdrawal', reference);
  books.saveWithdrawal({ ...cashing, status: 'approved', mode: 'normal', reason: null });
  enqueueFor(books, cashing.atm, { kind: 'approved', ...cashing });
}

/** Leaves exactly one debit if cash was paid and none if it was not, whichever way the bank had answered. */
export function settleWithdrawal(books: Books, message: AtmMessage): void {
  const cashing = cashingOf(message);
  const reference = withdrawalReference(cashing);
  const paid = message.kind === 'paid';
  const approval = books.findWithdrawal(cashing);
  if (approval) {
    books.post(approvedAccount(books.self), -cashing.amount, paid ? 'cash' : 'reversal', reference);
    if (!paid) books.post(cashing.account, cashing.amount, 'reversal', reference);
    books.saveWithdrawal({ ...approval, status: paid ? 'paid' : 'cancelled' });
  } else if (paid) {
    postOfflineWithdrawal(books, cashing);
  }
  enqueueFor(books, cashing.atm, { kind: 'posted', ...cashing });
}

/** The cash cannot be called back, so the debit always posts. An overdraft is made up for by a penalty. */
function postOfflineWithdrawal(books: Books, cashing: Cashing): void {
  const reference = withdrawalReference(cashing);
  const penalty = books.network.overdraftPenalty;
  books.post(cashing.account, -cashing.amount, 'withdrawal', reference);
  if (books.account(cashing.account).balance < 0n && penalty > 0n) {
    books.post(cashing.account, -penalty, 'penalty', reference);
    books.post(incomeAccount(books.self), penalty, 'penalty', reference);
  }
  books.saveWithdrawal({ ...cashing, status: 'paid', mode: 'partition', reason: null });
}

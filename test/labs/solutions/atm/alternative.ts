import type { AtmBooks, BankBooks, PaidWithdrawal, PostedWithdrawal, Withdrawal } from 'queuebank/lab';

function adjust(books: AtmBooks, account: string, change: bigint): void {
  books.setPaidOffline(account, books.listing(account).paidOffline + change);
}

export function onPartition(books: AtmBooks, withdrawal: Withdrawal): 'dispense' | 'decline' {
  const listing = books.listing(withdrawal.account);
  const room = listing.overdraft && !listing.closed ? books.offlineLimit - listing.paidOffline : 0n;
  if (withdrawal.amount > room) return 'decline';
  adjust(books, withdrawal.account, withdrawal.amount);
  return 'dispense';
}

export function onPaid(books: BankBooks, withdrawal: PaidWithdrawal): void {
  if (!withdrawal.debited) {
    const fine = books.account(withdrawal.account).balance < withdrawal.amount ? books.penalty : 0n;
    books.post(books.incomeAccount, fine, 'penalty');
    books.post(withdrawal.account, -withdrawal.amount, 'withdrawal');
    books.post(withdrawal.account, -fine, 'penalty');
  }
}

export function onPosted(books: AtmBooks, withdrawal: PostedWithdrawal): void {
  if (withdrawal.mode === 'normal' || withdrawal.status === 'declined') return;
  adjust(books, withdrawal.account, -withdrawal.amount);
}

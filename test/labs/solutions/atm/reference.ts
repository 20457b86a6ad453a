import type { AtmBooks, BankBooks, PaidWithdrawal, PostedWithdrawal, Withdrawal } from 'queuebank/lab';

export function onPartition(books: AtmBooks, { account, amount }: Withdrawal): 'dispense' | 'decline' {
  const { overdraft, closed, paidOffline } = books.listing(account);
  if (closed || !overdraft) return 'decline';
  if (paidOffline + amount > books.offlineLimit) return 'decline';
  books.setPaidOffline(account, paidOffline + amount);
  return 'dispense';
}

export function onPaid(books: BankBooks, { account, amount, debited }: PaidWithdrawal): void {
  if (debited) return;
  books.post(account, -amount, 'withdrawal');
  if (books.account(account).balance < 0n) {
    books.post(account, -books.penalty, 'penalty');
    books.post(books.incomeAccount, books.penalty, 'penalty');
  }
}

export function onPosted(books: AtmBooks, { account, amount, status, mode }: PostedWithdrawal): void {
  if (status === 'dispensed' && mode === 'partition') {
    books.setPaidOffline(account, books.listing(account).paidOffline - amount);
  }
}

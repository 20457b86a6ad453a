import type { AtmBooks, BankBooks, PaidWithdrawal, PostedWithdrawal, Withdrawal } from 'queuebank/lab';

/** At the ATM: the bank has not answered, and the customer is waiting. */
export function onPartition(books: AtmBooks, withdrawal: Withdrawal): 'dispense' | 'decline' {
  return withdrawal.amount <= books.offlineLimit ? 'dispense' : 'decline';
}

/** At the account's bank: an ATM reports that it has paid cash, in either mode. */
export function onPaid(books: BankBooks, withdrawal: PaidWithdrawal): void {
  if (withdrawal.debited) return;
  // As at the counter: never take more than the account holds.
  if (books.account(withdrawal.account).balance >= withdrawal.amount) {
    books.post(withdrawal.account, -withdrawal.amount, 'withdrawal');
  }
}

/** At the ATM: the bank has dealt with a withdrawal, whether it was dispensed or given up. */
export function onPosted(books: AtmBooks, withdrawal: PostedWithdrawal): void {}

// WRONG: fines only the debit that crosses zero, not one on an account that is already negative.
export function onPartition(b, w) {
  const l = b.listing(w.account);
  if (l.closed || !l.overdraft || l.paidOffline + w.amount > b.offlineLimit) return 'decline';
  b.setPaidOffline(w.account, l.paidOffline + w.amount);
  return 'dispense';
}
export function onPaid(b, w) {
  if (w.debited) return;
  const before = b.account(w.account).balance;
  b.post(w.account, -w.amount, 'withdrawal');
  if (before >= 0n && before < w.amount) {
    b.post(w.account, -b.penalty, 'penalty');
    b.post(b.incomeAccount, b.penalty, 'penalty');
  }
}
export function onPosted(b, w) {
  if (w.mode === 'partition' && w.status === 'dispensed')
    b.setPaidOffline(w.account, b.listing(w.account).paidOffline - w.amount);
}

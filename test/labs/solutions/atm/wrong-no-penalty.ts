// WRONG: the penalty is forgotten, and the limit is never freed.
export function onPartition(books, w) {
  const l = books.listing(w.account);
  if (!l || l.closed || !l.overdraft) return 'decline';
  if (l.paidOffline + w.amount > books.offlineLimit) return 'decline';
  books.setPaidOffline(w.account, l.paidOffline + w.amount);
  return 'dispense';
}
export function onPaid(books, w) {
  if (w.debited) return;
  books.post(w.account, -w.amount, 'withdrawal');
}
export function onPosted() {}

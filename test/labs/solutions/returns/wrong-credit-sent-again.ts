// WRONG: a bounced credit is sent again, where it should be refunded.
function postIfOpen(books, a, n) {
  if (!books.account(a).closed) books.post(a, n);
}
export function onDebit(books, p) {
  postIfOpen(books, p.from, -p.amount);
}
export function onCredit(books, p) {
  if (books.account(p.to).closed) books.enqueue(books.clearing, { kind: 'bounced', ...p });
  else books.post(p.to, p.amount);
}
export function onBounced(books, p) {
  books.enqueue(books.bankOf(p.to), { kind: 'credit', ...p });
}
export function onRefund(books, p) {
  postIfOpen(books, p.from, p.amount);
}

import type { Books } from '../../model/books.ts';
import { cashAccount } from '../../model/internal-accounts.ts';
import type { BankAnswerMessage, Cashing, DeclineReason } from '../../model/messages.ts';
import type { Cents } from '../../model/money.ts';
import { findAtm } from '../../model/network.ts';
import { type AtmMode, type Withdrawal, withdrawalReference } from '../../model/records.ts';
import type { Outcome, WithdrawalRequest } from '../../model/requests.ts';
import { findCustomer, haltOnTheWay, replay } from './requests.ts';
import { enqueueFor } from './routing.ts';
import { cashingOf } from './withdrawals.ts';

// The ATM's side of a withdrawal. The bank's answer, the time-out and a restart race to decide it:
// each acts only if it finds the withdrawal still `asking`. A lab puts a student's rule in place of `decideAlone`.

export function acceptWithdrawal(
  books: Books,
  request: WithdrawalRequest,
  cutOff: boolean,
  decide = decideAlone,
): Outcome<Withdrawal> {
  const { id, account, amount } = request;
  const listing = findCustomer(books, account);
  if ('rejected' in listing) return listing;
  const cashing: Cashing = { id, atm: books.self, bank: listing.bank, account, amount };

  const earlier = books.findWithdrawal(cashing);
  if (earlier) return replay(earlier, earlier.account === account && earlier.amount === amount);
  const halted = haltOnTheWay(books, listing.bank);
  if (halted) return halted;

  if (cutOff || books.node.silentBanks.includes(listing.bank)) {
    return { record: decide(books, cashing), replayed: false };
  }
  enqueueFor(books, listing.bank, { kind: 'authorize', ...cashing });
  const record = books.saveWithdrawal({ ...cashing, status: 'asking', mode: 'normal', reason: null });
  return { record, replayed: false };
}

export function hearFromBank(books: Books, message: BankAnswerMessage): void {
  const { silentBanks } = books.node;
  if (silentBanks.includes(message.bank)) {
    books.updateNode({ silentBanks: silentBanks.filter((bank) => bank !== message.bank) });
  }
  const withdrawal = books.findWithdrawal(message);
  if (withdrawal?.status === 'asking') {
    if (message.kind === 'approved') dispense(books, cashingOf(message), 'normal');
    if (message.kind === 'declined') decline(books, cashingOf(message), 'normal', message.reason);
  } else if (message.kind === 'posted' && withdrawal?.status === 'dispensed' && withdrawal.mode === 'partition') {
    addPaidOffline(books, message, -message.amount);
  }
}

/** The bank has not answered in time. Later customers of that bank will not wait for it. */
export function timeOutWithdrawal(books: Books, withdrawal: Withdrawal, decide = decideAlone): void {
  if (withdrawal.status !== 'asking') return;
  const cashing = cashingOf(withdrawal);
  books.updateNode({ silentBanks: [...new Set([...books.node.silentBanks, cashing.bank])] });
  if (decide(books, cashing).status === 'declined') cancel(books, cashing);
}

/** After a restart the customer may have gone, so a late approval must not pay out. */
export function abandonWithdrawal(books: Books, withdrawal: Withdrawal): void {
  const cashing = cashingOf(withdrawal);
  decline(books, cashing, 'normal', 'restarted');
  cancel(books, cashing);
}

/** No answer can come over a halted link, and no cash is paid without one. Needs the withdrawals that are asking. */
export function declineOverHalts(books: Books): void {
  for (const cashing of books.asking().map(cashingOf)) {
    if (!haltOnTheWay(books, cashing.bank)) continue;
    decline(books, cashing, 'normal', 'link-halted');
    cancel(books, cashing);
  }
}

/** Partition mode chooses availability: it pays without knowing the balance, up to the offline limit. */
export function decideAlone(books: Books, cashing: Cashing): Withdrawal {
  const { closed, overdraft, paidOffline } = books.listing(cashing.account);
  const offlineLimit = findAtm(books.network, books.self)?.offlineLimit ?? 0n;
  if (closed) return decline(books, cashing, 'partition', 'account-closed');
  if (!overdraft) return decline(books, cashing, 'partition', 'no-overdraft');
  if (paidOffline + cashing.amount > offlineLimit) return decline(books, cashing, 'partition', 'offline-limit');
  addPaidOffline(books, cashing, cashing.amount);
  return dispense(books, cashing, 'partition');
}

/** The cash is paid at the moment that this commits. */
export function dispense(books: Books, cashing: Cashing, mode: AtmMode): Withdrawal {
  books.post(cashAccount(books.self), cashing.amount, 'cash', withdrawalReference(cashing));
  enqueueFor(books, cashing.bank, { kind: 'paid', ...cashing });
  return books.saveWithdrawal({ ...cashing, status: 'dispensed', mode, reason: null });
}

export function decline(books: Books, cashing: Cashing, mode: AtmMode, reason: DeclineReason): Withdrawal {
  return books.saveWithdrawal({ ...cashing, status: 'declined', mode, reason });
}

/** The bank may have approved already, and must then give the money back. */
function cancel(books: Books, cashing: Cashing): void {
  enqueueFor(books, cashing.bank, { kind: 'cancelled', ...cashing });
}

function addPaidOffline(books: Books, { account }: Cashing, amount: Cents): void {
  const listing = books.listing(account);
  books.saveListing({ ...listing, paidOffline: listing.paidOffline + amount });
}

import type { Books } from '../../model/books.ts';
import { cashAccount } from '../../model/internal-accounts.ts';
import type { BankAnswerMessage, DeclineReason, WithdrawalDetails } from '../../model/messages.ts';
import type { Cents } from '../../model/money.ts';
import { findAtm } from '../../model/network.ts';
import { type AtmMode, type Withdrawal, withdrawalReference } from '../../model/records.ts';
import type { Outcome, WithdrawalRequest } from '../../model/requests.ts';
import { enqueueFor } from '../outbox/enqueue.ts';
import { findCustomer, haltOnTheWay, replay, whyNoNewWork } from '../requests.ts';
import { detailsOf } from './at-the-bank.ts';

// The ATM's side of a withdrawal. While the ATM waits for the bank, the withdrawal's status is `asking`. The bank's
// answer, the time-out and a restart race to decide it, so each acts only if the status is still `asking`. A lab puts a
// student's rule in place of `decideAlone`.

export function acceptWithdrawal(
  books: Books,
  request: WithdrawalRequest,
  cutOff: boolean,
  decide = decideAlone,
): Outcome<Withdrawal> {
  const { id, account, amount } = request;
  const listing = findCustomer(books, account);
  if ('rejected' in listing) return listing;
  const details: WithdrawalDetails = { id, atm: books.self, bank: listing.bank, account, amount };

  const earlier = books.findWithdrawal(details);
  if (earlier) return replay(earlier, earlier.account === account && earlier.amount === amount);
  const halted = whyNoNewWork(books, listing.bank);
  if (halted) return halted;

  if (cutOff || books.node.silentBanks.includes(listing.bank)) {
    return { record: decide(books, details), replayed: false };
  }
  enqueueFor(books, listing.bank, { kind: 'authorize', ...details });
  const record = books.saveWithdrawal({ ...details, status: 'asking', mode: 'normal', reason: null });
  return { record, replayed: false };
}

export function hearFromBank(books: Books, message: BankAnswerMessage): void {
  const { silentBanks } = books.node;
  if (silentBanks.includes(message.bank)) {
    books.updateNode({ silentBanks: silentBanks.filter((bank) => bank !== message.bank) });
  }
  const withdrawal = books.findWithdrawal(message);
  if (withdrawal?.status === 'asking') {
    if (message.kind === 'approved') dispense(books, detailsOf(message), 'normal');
    if (message.kind === 'declined') decline(books, detailsOf(message), 'normal', message.reason);
  } else if (message.kind === 'posted' && withdrawal?.status === 'dispensed' && withdrawal.mode === 'partition') {
    addPaidOffline(books, message, -message.amount);
  }
}

/** The bank has not answered in time, so the ATM decides alone, and will do so until it hears from that bank. */
export function timeOutWithdrawal(books: Books, withdrawal: Withdrawal, decide = decideAlone): void {
  if (withdrawal.status !== 'asking') return;
  const details = detailsOf(withdrawal);
  books.updateNode({ silentBanks: [...new Set([...books.node.silentBanks, details.bank])] });
  if (decide(books, details).status === 'declined') cancel(books, details);
}

/** After a restart the customer may have gone, so a late approval must not pay out. */
export function abandonWithdrawal(books: Books, withdrawal: Withdrawal): void {
  const details = detailsOf(withdrawal);
  decline(books, details, 'normal', 'restarted');
  cancel(books, details);
}

/**
 * Declines the waiting withdrawals whose bank cannot answer, because a queue on the way is halted (stopped over lost
 * commits). The transaction must have loaded them, with `asking: true`.
 */
export function declineOverHalts(books: Books): void {
  for (const details of books.asking().map(detailsOf)) {
    if (!haltOnTheWay(books, details.bank)) continue;
    decline(books, details, 'normal', 'link-halted');
    cancel(books, details);
  }
}

/** Decides without the bank ("partition mode"). The balance is unknown, so the offline limit caps the risk. */
export function decideAlone(books: Books, details: WithdrawalDetails): Withdrawal {
  const { closed, overdraft, paidOffline } = books.listing(details.account);
  const offlineLimit = findAtm(books.network, books.self)?.offlineLimit ?? 0n;
  if (closed) return decline(books, details, 'partition', 'account-closed');
  if (!overdraft) return decline(books, details, 'partition', 'no-overdraft');
  if (paidOffline + details.amount > offlineLimit) return decline(books, details, 'partition', 'offline-limit');
  addPaidOffline(books, details, details.amount);
  return dispense(books, details, 'partition');
}

/** Records the payment and tells the bank. The cash counts as paid at the moment that the transaction commits. */
export function dispense(books: Books, details: WithdrawalDetails, mode: AtmMode): Withdrawal {
  books.post(cashAccount(books.self), details.amount, 'cash', withdrawalReference(details));
  enqueueFor(books, details.bank, { kind: 'paid', ...details });
  return books.saveWithdrawal({ ...details, status: 'dispensed', mode, reason: null });
}

export function decline(books: Books, details: WithdrawalDetails, mode: AtmMode, reason: DeclineReason): Withdrawal {
  return books.saveWithdrawal({ ...details, status: 'declined', mode, reason });
}

/** Tells the bank that no cash was paid. If it has approved already, it must put the money back in the account. */
function cancel(books: Books, details: WithdrawalDetails): void {
  enqueueFor(books, details.bank, { kind: 'cancelled', ...details });
}

function addPaidOffline(books: Books, { account }: WithdrawalDetails, amount: Cents): void {
  const listing = books.listing(account);
  books.saveListing({ ...listing, paidOffline: listing.paidOffline + amount });
}

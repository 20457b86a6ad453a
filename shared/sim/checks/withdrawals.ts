import { type Cents, formatCents } from '../../model/money.ts';
import { findAtm } from '../../model/network.ts';
import { type Entry, type EntryKind, type Withdrawal, withdrawalReference } from '../../model/records.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';
import { describeExcess } from './transfers.ts';

export function checkWithdrawals(ledgers: Ledgers, commit: Commit): void {
  const { node, before, changes } = commit;
  for (const { kind, reference } of changes.entries) {
    if (kind !== 'withdrawal' && kind !== 'penalty' && kind !== 'cash') continue;
    const atm = findAtm(ledgers.network, reference.slice(0, reference.indexOf('/')));
    const withdrawal = atm && ledgers.of(atm.id).withdrawals.get(reference);
    if (withdrawal) checkPosted(ledgers, withdrawal);
  }
  for (const withdrawal of changes.withdrawals) {
    if (withdrawal.atm !== node) continue;
    const was = before.withdrawals.find(({ id }) => id === withdrawal.id)?.status ?? 'asking';
    if (withdrawal.status === was) continue;
    if (was !== 'asking') {
      ledgers.violate(
        'withdrawals',
        `${node} decided ${withdrawal.id} twice: first ${was}, then ${withdrawal.status}.`,
      );
    } else if (withdrawal.status === 'dispensed') {
      checkDispensed(ledgers, withdrawal);
    } else {
      checkDeclined(ledgers, commit, withdrawal);
    }
  }
}

/** The entries of one kind on the customer's account. */
function chargesOf(ledgers: Ledgers, withdrawal: Withdrawal, kind: EntryKind): Entry[] {
  const entries = ledgers.of(withdrawal.bank).entriesAbout(withdrawalReference(withdrawal));
  return entries.filter((entry) => entry.kind === kind && entry.account === withdrawal.account);
}

/** What the bank has taken for the cash itself, less what it has given back. */
function debited(ledgers: Ledgers, withdrawal: Withdrawal): Cents {
  const entries = [...chargesOf(ledgers, withdrawal, 'withdrawal'), ...chargesOf(ledgers, withdrawal, 'reversal')];
  return entries.reduce((sum, entry) => sum - entry.amount, 0n);
}

export function penaltyDue(ledgers: Ledgers, withdrawal: Withdrawal): Cents {
  const overdrew = chargesOf(ledgers, withdrawal, 'withdrawal').some((entry) => entry.balance < 0n);
  return overdrew && isPaidOffline(withdrawal) ? ledgers.network.overdraftPenalty : 0n;
}

function penaltyCharged(ledgers: Ledgers, withdrawal: Withdrawal): Cents {
  return chargesOf(ledgers, withdrawal, 'penalty').reduce((sum, entry) => sum - entry.amount, 0n);
}

function isPaidOffline({ status, mode }: Withdrawal): boolean {
  return status === 'dispensed' && mode === 'partition';
}

function checkPosted(ledgers: Ledgers, withdrawal: Withdrawal): void {
  const { id, atm, bank, account, amount } = withdrawal;
  if (debited(ledgers, withdrawal) > amount) reportDebit(ledgers, withdrawal, amount);
  if (penaltyCharged(ledgers, withdrawal) > penaltyDue(ledgers, withdrawal)) reportPenalty(ledgers, withdrawal);
  if (ledgers.of(atm).entriesAbout(withdrawalReference(withdrawal)).length > 1) {
    ledgers.violate('withdrawals', `${atm} paid out the ${formatCents(amount)} of ${id} twice.`);
  }
  if (!isPaidOffline(withdrawal) && chargesOf(ledgers, withdrawal, 'withdrawal').some(({ balance }) => balance < 0n)) {
    ledgers.violate('funds', `${ledgers.name(bank)} approved ${id}, which the balance of ${account} does not cover.`);
  }
}

/** Checks at the end of a run that the account was debited exactly the cash paid, plus any penalty that is due. */
export function checkSettled(ledgers: Ledgers, withdrawal: Withdrawal): void {
  checkPosted(ledgers, withdrawal);
  const paid = withdrawal.status === 'dispensed' ? withdrawal.amount : 0n;
  if (debited(ledgers, withdrawal) !== paid) reportDebit(ledgers, withdrawal, paid);
  if (penaltyCharged(ledgers, withdrawal) !== penaltyDue(ledgers, withdrawal)) reportPenalty(ledgers, withdrawal);
}

function reportDebit(ledgers: Ledgers, withdrawal: Withdrawal, due: Cents): void {
  const { id, atm, bank, account, status } = withdrawal;
  const taken = debited(ledgers, withdrawal);
  const paid = `${atm} paid ${status === 'dispensed' ? formatCents(withdrawal.amount) : 'nothing'} for ${id}`;
  const took = `${ledgers.name(bank)} took ${taken === 0n ? 'nothing' : formatCents(taken)}`;
  // If a penalty is involved, do not claim that the balance is wrong: two mistaken entries may cancel out.
  const hasPenalty = penaltyDue(ledgers, withdrawal) !== 0n || penaltyCharged(ledgers, withdrawal) !== 0n;
  const harm = hasPenalty ? ' as the withdrawal' : `; ${describeExcess(account, due - taken)}`;
  ledgers.violate('withdrawals', `${paid}, but ${took}${harm}.`);
}

function reportPenalty(ledgers: Ledgers, withdrawal: Withdrawal): void {
  const { id, bank, account } = withdrawal;
  const charged = penaltyCharged(ledgers, withdrawal);
  const due = penaltyDue(ledgers, withdrawal);
  const what = `${ledgers.name(bank)} charged ${formatCents(charged)} in penalties for ${id}`;
  const message = `${what}, where ${formatCents(due)} was due; ${describeExcess(account, due - charged)}.`;
  ledgers.report({ property: 'penalty', message, withdrawal: id });
}

function checkDispensed(ledgers: Ledgers, withdrawal: Withdrawal): void {
  const { id, atm, account, amount, mode } = withdrawal;
  const paid = `${atm} paid ${formatCents(amount)} for ${id}`;
  if (mode === 'normal') {
    if (debited(ledgers, withdrawal) === 0n)
      ledgers.violate('withdrawals', `${paid} in normal mode, with no approval.`);
    return;
  }
  const listing = ledgers.of(atm).listings.get(account);
  if (!listing?.overdraft) ledgers.violate('funds', `${paid} offline, although ${account} has no overdraft.`);
  if (listing?.closed) ledgers.violate('funds', `${paid} offline, although it knew ${account} to be closed.`);
  const exposure = unconfirmed(ledgers, withdrawal);
  const limit = findAtm(ledgers.network, atm)?.offlineLimit ?? 0n;
  if (exposure <= limit) return;
  const what = `${atm} has paid ${formatCents(exposure)} from ${account} offline that its bank has not confirmed`;
  ledgers.violate('offline-limit', `${what}, ${formatCents(exposure - limit)} over its limit.`);
}

function checkDeclined(ledgers: Ledgers, { task }: Commit, withdrawal: Withdrawal): void {
  const { id, atm, account, amount, mode } = withdrawal;
  const listing = ledgers.of(atm).listings.get(account);
  const answers = ledgers.clearing.messagesAbout(withdrawalReference(withdrawal));
  if (task.type === 'recover' || listing?.closed || answers.some(({ message }) => message.kind === 'declined')) return;
  const limit = findAtm(ledgers.network, atm)?.offlineLimit ?? 0n;
  if (mode === 'partition' && (!listing?.overdraft || unconfirmed(ledgers, withdrawal) + amount > limit)) return;
  const fact = mode === 'partition' ? `${account} was within its offline limit` : 'its bank had not';
  ledgers.violate('refusals', `${atm} declined ${id}, although ${fact}.`);
}

/** The cash that an ATM paid from an account without approval, and that the bank has not yet confirmed to it. */
export function unconfirmed(
  ledgers: Ledgers,
  { atm, bank, account }: Pick<Withdrawal, 'atm' | 'bank' | 'account'>,
): Cents {
  const store = ledgers.of(atm);
  const { nq } = store.link(ledgers.network.clearing);
  let sum = 0n;
  for (let index = store.entries.length - 1; index >= 0; index--) {
    const { reference } = store.entries[index] as Entry;
    const earlier = store.withdrawals.get(reference);
    if (earlier?.bank !== bank) continue;
    // A bank confirms withdrawals in the order they were paid, so the search can stop at the first confirmed one.
    const rows = ledgers.clearing.messagesAbout(reference);
    if (rows.some(({ message, seq }) => message.kind === 'posted' && seq <= nq)) break;
    if (earlier.account === account && isPaidOffline(earlier)) sum += earlier.amount;
  }
  return sum;
}

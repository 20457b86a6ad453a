import type { Violation } from '../../model/guarantees.ts';
import { type Cents, formatCents } from '../../model/money.ts';
import type { AccountId } from '../../model/network.ts';
import type { Entry, EntryKind, Transfer } from '../../model/records.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';

export type Leg = 'debit' | 'credit' | 'refund';
export type Legs = Record<Leg, Entry[]>;

const allLegs = ['debit', 'credit', 'refund'] as const;

export function isLeg(kind: EntryKind | string): kind is Leg {
  return kind === 'debit' || kind === 'credit' || kind === 'refund';
}

export function legsOf(ledgers: Ledgers, id: string): Legs {
  const legs: Legs = { debit: [], credit: [], refund: [] };
  for (const entry of ledgers.entriesAbout(id)) if (isLeg(entry.kind)) legs[entry.kind].push(entry);
  return legs;
}

/** "A1 is 10.00 short", for an account that holds `excess` more than it should. */
export function describeExcess(account: AccountId, excess: Cents): string {
  return excess < 0n ? `${account} is ${formatCents(-excess)} short` : `${account} has ${formatCents(excess)} too much`;
}

export function checkTransfers(ledgers: Ledgers, { before, changes }: Commit): void {
  const closed = new Set(before.accounts.filter((account) => account.closed).map(({ id }) => id));
  for (const { kind, reference, account, amount } of changes.entries) {
    if (isLeg(kind)) checkPosted(ledgers, reference);
    if (kind !== 'credit' || !closed.has(account)) continue;
    const paid = `${reference} was paid into ${account}, which is closed`;
    ledgers.violate('exactly-once', `${paid}; ${describeExcess(account, amount)}.`);
  }
}

/** Checks that no entry posted so far for this transfer is wrong, repeated or too early. */
function checkPosted(ledgers: Ledgers, id: string): void {
  const legs = legsOf(ledgers, id);
  const transfer = ledgers.clearing.transfers.get(id);
  for (const leg of allLegs) {
    const [first, second] = legs[leg];
    if (!first) continue;
    // If the clearing bank has no record of the transfer, the only mistake that can be detected is an entry that was
    // posted twice.
    const account = (leg === 'credit' ? transfer?.to : transfer?.from) ?? first.account;
    const amount = transfer ? (leg === 'debit' ? -transfer.amount : transfer.amount) : first.amount;
    const wrong = legs[leg].find((entry) => entry.account !== account || entry.amount !== amount);
    if (wrong) {
      const [found, due] = [`${formatCents(wrong.amount)} to ${wrong.account}`, `${formatCents(amount)} to ${account}`];
      ledgers.violate(
        'exactly-once',
        `The ${leg} of ${id} posted ${found}, ${wrong === first ? 'not' : 'beside'} ${due}.`,
      );
    } else if (second) {
      ledgers.report({ property: 'exactly-once', ...describeRepeat(ledgers, leg, legs[leg]) });
    }
  }
  const [credit] = legs.credit;
  const [refund] = legs.refund;
  if (credit && refund) {
    const excess = describeExcess(refund.account, refund.amount);
    ledgers.violate('exactly-once', `${id} was both paid to ${credit.account} and refunded; ${excess}.`);
  }
  if (credit && legs.debit.length === 0 && transfer?.route === 'holding') {
    const paid = `${credit.account} was paid ${formatCents(credit.amount)} for ${id}`;
    ledgers.violate('funds', `${paid} before ${ledgers.name(transfer.payerBank)} had taken it from ${transfer.from}.`);
  }
}

function describeRepeat(ledgers: Ledgers, leg: Leg, entries: Entry[]): Omit<Violation, 'property'> {
  const { clearing, network } = ledgers;
  const { account, amount, reference } = entries[0] as Entry;
  const [row, again] = clearing.messagesAbout(reference).filter(({ message }) => message.kind.startsWith(leg));
  const times = entries.length > 2 ? `${entries.length} times` : 'twice';
  const harm = `${times}; ${describeExcess(account, amount * BigInt(entries.length - 1))}.`;
  if (again) {
    const surplusMessage = { from: network.clearing, to: again.peer, seq: again.seq };
    return { message: `${ledgers.name(network.clearing)} enqueued the ${leg} of ${reference} ${harm}`, surplusMessage };
  }
  if (row) return { message: `${ledgers.name(row.peer)} applied message ${row.seq} ${harm}` };
  return { message: `The ${leg} of ${reference} was posted ${harm}` };
}

/** Whether the payee's own bank has closed the account. That, not the directory, decides if a credit can post. */
export function isPayeeClosed(ledgers: Ledgers, { to, payeeBank }: Transfer): boolean {
  return ledgers.of(payeeBank).accounts.get(to)?.closed ?? false;
}

/** Checks at the end of a run that a transfer was debited and then credited or refunded, or refused and untouched. */
export function checkCompleted(ledgers: Ledgers, transfer: Transfer): void {
  const { id, from, to, amount, route } = transfer;
  checkPosted(ledgers, id);
  const { debit, credit, refund } = legsOf(ledgers, id);
  const [payout] = [...credit, ...refund];
  const isClosed = isPayeeClosed(ledgers, transfer);
  const violate = (what: string): void => ledgers.violate('exactly-once', `${id} ${what}.`);
  if (debit.length > 0) {
    const harm = isClosed
      ? `, which is closed, nor refunded; ${describeExcess(from, -amount)}`
      : `; ${describeExcess(to, -amount)}`;
    if (!payout) violate(`was taken from ${from} but never paid to ${to}${harm}`);
  } else if (payout) {
    // Blame the account that got the money on the holding route, where the payer's bank may rightly have refused.
    const harm = describeExcess(route === 'holding' ? payout.account : from, amount);
    violate(
      `put ${formatCents(amount)} into ${payout.account}, but that money was never taken from ${from}, so ${harm}`,
    );
  } else if (ledgers.statusOf(transfer).status !== 'refused') {
    const isOwed = route !== 'holding' && !isClosed;
    violate(
      `was accepted, but no money ever moved${isOwed ? `; ${describeExcess(to, -amount)}` : ' and it was never refused'}`,
    );
  }
}

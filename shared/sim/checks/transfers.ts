import { type Cents, formatCents } from '../../model/money.ts';
import type { AccountId } from '../../model/network.ts';
import type { Entry, EntryKind, Transfer } from '../../model/records.ts';
import type { Commit } from '../happenings.ts';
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

/** Nothing has been posted for a transfer that should not have been. */
function checkPosted(ledgers: Ledgers, id: string): void {
  const legs = legsOf(ledgers, id);
  const transfer = ledgers.clearing.transfers.get(id);
  for (const leg of allLegs) {
    const [first, second] = legs[leg];
    if (second) ledgers.violate('exactly-once', describeRepeat(ledgers, leg, second));
    if (!first || !transfer) continue;
    const account = leg === 'credit' ? transfer.to : transfer.from;
    const amount = leg === 'debit' ? -transfer.amount : transfer.amount;
    if (first.account === account && first.amount === amount) continue;
    const found = `${formatCents(first.amount)} to ${first.account}`;
    ledgers.violate('exactly-once', `The ${leg} of ${id} posted ${found}, not ${formatCents(amount)} to ${account}.`);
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

function describeRepeat(ledgers: Ledgers, leg: Leg, { account, amount, reference }: Entry): string {
  const { clearing, network } = ledgers;
  const [message, again] = clearing.messagesAbout(reference).filter((row) => row.message.kind.startsWith(leg));
  const excess = describeExcess(account, amount);
  if (again) return `${ledgers.name(network.clearing)} enqueued the ${leg} of ${reference} twice; ${excess}.`;
  if (message) return `${ledgers.name(message.peer)} applied message ${message.seq} twice; ${excess}.`;
  return `The ${leg} of ${reference} was posted twice; ${excess}.`;
}

/** Once nothing is in flight: debited and then credited or refunded, or else refused with nothing moved. */
export function checkCompleted(ledgers: Ledgers, transfer: Transfer): void {
  const { id, from, to, amount } = transfer;
  checkPosted(ledgers, id);
  const { debit, credit, refund } = legsOf(ledgers, id);
  const debited = debit.length > 0;
  const paid = credit.length + refund.length > 0;
  const violate = (what: string): void => ledgers.violate('exactly-once', `${id} ${what}.`);
  if (debited && !paid) violate(`was taken from ${from} but never paid to ${to}; ${describeExcess(to, -amount)}`);
  if (paid && !debited) violate(`was paid out but never taken from ${from}; ${describeExcess(from, amount)}`);
  if (!paid && !debited && ledgers.standing(transfer).status !== 'refused') {
    violate(`was accepted, but no money ever moved; ${describeExcess(to, -amount)}`);
  }
}

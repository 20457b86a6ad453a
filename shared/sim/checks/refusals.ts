import type { Payment, RefusalReason } from '../../model/messages.ts';
import { type Cents, formatCents } from '../../model/money.ts';
import type { AccountId } from '../../model/network.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';

/** Checks that each refusal had a reason. Without this, a program that refused every transfer would pass. */
export function checkRefusals(ledgers: Ledgers, commit: Commit): void {
  const { node, changes } = commit;
  for (const transfer of changes.transfers)
    if (transfer.refusal) checkRefusal(ledgers, commit, transfer, transfer.refusal);
  for (const { kind, reference } of changes.entries) {
    const payee = kind === 'refund' ? ledgers.clearing.transfers.get(reference)?.to : undefined;
    if (payee === undefined || isClosed(ledgers, payee)) continue;
    ledgers.violate('refusals', `${reference} was refunded, although ${payee} is open and can be paid.`);
  }
  for (const messages of changes.enqueued.values()) {
    for (const { message } of messages) {
      if (message.kind === 'refused') checkRefusal(ledgers, commit, message, message.reason);
      if (message.kind === 'bounced' && !isClosed(ledgers, message.to))
        ledgers.violate('refusals', `${ledgers.name(node)} sent ${message.id} back, although ${message.to} is open.`);
      if (message.kind !== 'declined' || message.bank !== node) continue;
      const { id, account, amount } = message;
      if (isClosed(ledgers, account) || !wasCovered(ledgers, commit, account, amount)) continue;
      ledgers.violate(
        'refusals',
        `${ledgers.name(node)} declined ${id}, although ${account} held ${formatCents(amount)}.`,
      );
    }
  }
}

function checkRefusal(
  ledgers: Ledgers,
  commit: Commit,
  { id, from, to, amount }: Payment,
  reason: RefusalReason,
): void {
  const violate = (fact: string): void =>
    ledgers.violate('refusals', `${ledgers.name(commit.node)} refused ${id} as ${reason}, although ${fact}.`);
  if (reason === 'payer-closed' || reason === 'payee-closed') {
    const account = reason === 'payer-closed' ? from : to;
    if (!isClosed(ledgers, account)) violate(`${account} is open`);
    return;
  }
  const payer = ledgers.of(commit.node).accounts.get(from);
  const checksFunds = ledgers.clearing.transfers.get(id)?.route === 'holding';
  if (!payer) violate(`only the bank of ${from} knows its balance`);
  else if (payer.overdraft && !checksFunds) violate(`${from} has an overdraft`);
  else if (wasCovered(ledgers, commit, from, amount)) violate(`${from} held the ${formatCents(amount)}`);
}

function isClosed(ledgers: Ledgers, account: AccountId): boolean {
  return ledgers.clearing.listings.get(account)?.closed ?? false;
}

/** Whether the balance covered the amount at every point of a transaction, which may have posted many entries. */
function wasCovered(ledgers: Ledgers, { node, changes }: Commit, account: AccountId, amount: Cents): boolean {
  const balance = ledgers.of(node).accounts.get(account)?.balance ?? 0n;
  return (
    balance >= amount &&
    changes.entries.every((entry) => entry.account !== account || entry.balance - entry.amount >= amount)
  );
}

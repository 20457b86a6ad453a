import { formatCents } from '../../model/money.ts';
import type { Transfer } from '../../model/records.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';

/**
 * Checks the holding route, which collects the money before paying it out: it must never overdraw the payer, and must
 * keep the money in the right holding account. The total of all money would be right even if it did not.
 */
export function checkHolding(ledgers: Ledgers, { node, changes }: Commit): void {
  const held = (id: string): Transfer[] => {
    const transfer = ledgers.clearing.transfers.get(id);
    return transfer?.route === 'holding' ? [transfer] : [];
  };
  for (const { kind, reference, account, amount, balance } of changes.entries) {
    if (kind !== 'debit' || amount > 0n || balance >= 0n || held(reference).length === 0) continue;
    const paid = `${account} held ${formatCents(balance - amount)} and paid ${formatCents(-amount)}`;
    ledgers.violate('holding', `${paid} by the holding route, which left it at ${formatCents(balance)}.`);
  }
  if (node !== ledgers.network.clearing) return;
  const touched = new Set(changes.entries.map(({ reference }) => reference));
  for (const messages of changes.enqueued.values())
    for (const { message } of messages) if ('to' in message) touched.add(message.id);
  for (const transfer of [...touched].flatMap(held)) checkConfirmed(ledgers, transfer);
}

function checkConfirmed(ledgers: Ledgers, { id, amount, payerBank }: Transfer): void {
  const { clearing, network } = ledgers;
  const entries = clearing.entriesAbout(id);
  const isTaken =
    payerBank === network.clearing
      ? entries.some(({ kind }) => kind === 'debit')
      : ledgers
          .of(payerBank)
          .messagesAbout(id)
          .some(({ message, seq }) => message.kind === 'confirmed' && seq <= clearing.link(payerBank).nq);
  const isSentOn =
    clearing.messagesAbout(id).some(({ message }) => message.kind === 'credit') ||
    entries.some(({ kind }) => kind === 'credit') ||
    clearing.steps.get(id)?.some(({ kind }) => kind === 'bounced');
  const due = isTaken && !isSentOn ? amount : 0n;
  const { confirmed } = network.holding;
  const held = entries.reduce((sum, entry) => (entry.account === confirmed ? sum + entry.amount : sum), 0n);
  if (held === due) return;
  const fact = `${formatCents(due)} has been confirmed and not yet sent on`;
  ledgers.violate('holding', `The entries for ${id} in ${confirmed} add up to ${formatCents(held)}, although ${fact}.`);
}

import type { Transfer, TransferStatus } from '../../model/records.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';
import { legsOf } from './transfers.ts';

/**
 * Checks the statuses that a commit may have changed: of new transfers, those with a new step, and those whose messages
 * a bank has just reported as processed (in a receipt).
 */
export function checkStatuses(ledgers: Ledgers, { node, before, changes }: Commit): void {
  if (node !== ledgers.network.clearing) return;
  const { clearing } = ledgers;
  const check = (id: string): void => {
    const transfer = clearing.transfers.get(id);
    if (transfer) checkStatus(ledgers, transfer);
  };
  for (const transfer of changes.transfers) check(transfer.id);
  for (const step of changes.steps) check(step.transfer);
  for (const { peer, receipt } of changes.links) {
    const receiptBefore = before.links.find((link) => link.peer === peer)?.receipt ?? 0;
    for (const { message } of clearing.messages(peer, receiptBefore, receipt)) if ('to' in message) check(message.id);
    if (receipt >= receiptBefore) continue;
    const what = `The receipt of ${ledgers.name(peer)} went back from ${receiptBefore} to ${receipt}`;
    ledgers.violate('status', `${what}, so a finished transfer reads pending again.`);
  }
}

/** Checks that a final status agrees with the ledger entries. Entries are never deleted, so it then stays true. */
export function checkStatus(ledgers: Ledgers, transfer: Transfer): TransferStatus {
  const { status } = ledgers.statusOf(transfer);
  if (status === 'pending') return status;
  const { id, from, to } = transfer;
  const { debit, credit, refund } = legsOf(ledgers, id);
  const violate = (fact: string): void => ledgers.violate('status', `${id} reads ${status}, but ${fact}.`);
  if (status === 'settled' && credit.length === 0) violate(`${to} has not been credited`);
  if (status !== 'refused' && debit.length === 0) violate(`${from} has not been debited`);
  if (status === 'returned' && refund.length === 0) violate(`${from} has not been refunded`);
  if (status === 'refused' && debit.length > 0) violate(`${from} has been debited`);
  if (status !== 'settled' && credit.length > 0) violate(`${to} has been credited`);
  return status;
}

import { queueName } from '../../model/network.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';
import { isLeg } from './transfers.ts';

/** Checks that when a bank posts a debit, credit or refund, it has posted the message before it in the queue. */
export function checkOrder(ledgers: Ledgers, { node, changes }: Commit): void {
  const { clearing, network } = ledgers;
  if (node === network.clearing) return;
  const store = ledgers.of(node);
  for (const { kind, reference, position } of changes.entries) {
    if (!isLeg(kind)) continue;
    const row = clearing.messagesAbout(reference).find((row) => row.peer === node && row.message.kind.startsWith(kind));
    const previous = row && clearing.outbox.get(node)?.[row.seq - 2]?.message;
    if (!row || !previous || !isLeg(previous.kind) || !('to' in previous)) continue;
    if (previous.kind === 'credit' && store.accounts.get(previous.to)?.closed) continue;
    if (store.entriesAbout(previous.id).some((entry) => entry.kind === previous.kind && entry.position < position)) {
      continue;
    }
    const queue = queueName(network, network.clearing, node);
    ledgers.violate(
      'order',
      `${ledgers.name(node)} applied message ${row.seq} of ${queue} before message ${row.seq - 1}.`,
    );
  }
}

import type { Message, QueuedMessage } from '../../model/messages.ts';
import { type Cents, formatCents } from '../../model/money.ts';
import { queueName } from '../../model/network.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';

export interface MoneyTotals {
  readonly balances: Cents;
  readonly unprocessed: Cents;
  readonly opening: Cents;
}

/** Checks that a commit makes or loses no money: its changes to balances and to unprocessed messages must cancel. */
export function checkConservation(ledgers: Ledgers, { node, before, changes }: Commit): void {
  let surplus = 0n;
  if (changes.accounts.length > 0) {
    const loaded = new Map(before.accounts.map(({ id, balance }) => [id, balance]));
    for (const { id, balance, opening } of changes.accounts) surplus += balance - (loaded.get(id) ?? opening);
  }
  for (const messages of changes.enqueued.values()) surplus += worth(messages);
  for (const { peer, nq } of changes.advanced) {
    const nqBefore = before.links.find((link) => link.peer === peer)?.nq ?? 0;
    const sender = ledgers.of(peer);
    surplus += worth(sender.messages(node, nq, nqBefore)) - worth(sender.messages(node, nqBefore, nq));
    if (nq >= nqBefore && nq <= sender.link(node).head) continue;
    const how = nq < nqBefore ? `back from ${nqBefore} to ${nq}` : `to ${nq}, past the last message in the outbox`;
    ledgers.violate(
      'order',
      `${ledgers.name(node)} moved its NQ for ${queueName(ledgers.network, peer, node)} ${how}.`,
    );
  }
  if (surplus === 0n) return;
  ledgers.violate('conservation', `A commit at ${ledgers.name(node)} ${describeSurplus(surplus)}.`);
}

export function describeSurplus(surplus: Cents): string {
  const what = surplus > 0n ? `made ${formatCents(surplus)} out of nothing` : `made ${formatCents(-surplus)} vanish`;
  return `${what}: balances and unprocessed messages no longer add up to the opening total`;
}

export function totalsOf(ledgers: Ledgers): MoneyTotals {
  const totals = { balances: 0n, unprocessed: 0n, opening: 0n };
  for (const node of ledgers.nodes) {
    const store = ledgers.of(node);
    for (const { balance, opening } of store.accounts.values()) {
      totals.balances += balance;
      totals.opening += opening;
    }
    for (const { peer, head } of store.links) {
      totals.unprocessed += worth(store.messages(peer, ledgers.of(peer).link(node).nq, head));
    }
  }
  return totals;
}

/**
 * Whether a message will add its amount to the balances (1) or subtract it (-1). The auditor has its own copy of this
 * rule, so that each catches a mistake in the other. `open` is absent, as an account is counted only once open.
 */
const signs: Partial<Record<Message['kind'], bigint>> = {
  credit: 1n,
  bounced: 1n,
  refund: 1n,
  debit: -1n,
  'debit-if-funded': -1n,
  refused: -1n,
  paid: -1n,
};

/** What these messages will add to the balances. */
function worth(messages: readonly QueuedMessage[]): Cents {
  let sum = 0n;
  for (const { message } of messages) if ('amount' in message) sum += (signs[message.kind] ?? 0n) * message.amount;
  return sum;
}

import { formatCents } from '../../model/money.ts';
import { type Network, type NodeId, queueName } from '../../model/network.ts';
import { carriesMessages } from '../../model/packets.ts';
import type { Commit } from '../happenings.ts';
import { describeMessages } from './wording.ts';

/** What a transaction wrote, a few words for each thing. Empty if it wrote nothing worth telling. */
export function describeCommit(network: Network, { node, task, before, changes }: Commit): string[] {
  const queue = (from: NodeId, to: NodeId): string =>
    from === to ? `the list for ${network.holding.confirmed}` : queueName(network, from, to);
  const facts = [
    ...changes.transfers.map(({ id, refusal }) => `records ${id}${refusal ? ` as refused (${refusal})` : ''}`),
    ...changes.withdrawals.map(({ id, status, mode }) => `${id} ${status}${mode === 'partition' ? ' offline' : ''}`),
    ...changes.entries.map(({ account, amount, balance, kind }) => {
      const change = `${amount < 0n ? '-' : '+'} ${formatCents(amount < 0n ? -amount : amount)}`;
      return `${account} ${change} = ${formatCents(balance)}${kind === 'penalty' ? ' (penalty)' : ''}`;
    }),
    ...changes.accounts.flatMap(({ id, closed }) => {
      const was = before.accounts.find((account) => account.id === id);
      return was?.closed === closed ? [] : [`${closed ? 'closes' : 'opens'} ${id}`];
    }),
    ...changes.advanced.map(({ peer, nq }) => `NQ of ${queue(peer, node)} = ${nq}`),
    ...[...changes.enqueued].map(([peer, messages]) => `enqueues ${describeMessages(queue(node, peer), messages)}`),
  ];
  for (const { peer, skipped } of changes.links) {
    const skips = skipped - (before.links.find((link) => link.peer === peer)?.skipped ?? 0);
    if (skips > 0) facts.unshift(`skips ${skips === 1 ? 'a message' : `${skips} messages`} that NQ covers`);
  }
  if (facts.length === 0 && task.type === 'packet' && carriesMessages(task.packet)) facts.push('applies nothing');
  return facts;
}

import type { Message } from '../model/messages.ts';
import { formatCents } from '../model/money.ts';
import { type Network, type NodeId, queueName } from '../model/network.ts';
import type { Range } from '../model/packets.ts';
import { type Changes, didWork, type Rows } from '../model/store.ts';
import type { Committed, FilledSpan, MessageView } from './events.ts';
import { describeMessage } from './wording.ts';

// Turns commits and packets into events for display. Only a few rows are listed, so a large commit costs no more.

const maxListedRows = 8;
const maxListedMessages = 3;
const ownListPrefix = 'the list for ';

export function viewOfMessage(seq: number, message: Message): MessageView {
  const amount = 'amount' in message ? formatCents(message.amount) : null;
  return { seq, kind: message.kind, amount, text: describeMessage(message) };
}

/** A queue's name. The clearing bank's queue to itself is named after the holding account whose payouts it lists. */
export function queueLabel(network: Network, from: NodeId, to: NodeId): string {
  return from === to ? ownListPrefix + network.holding.confirmed : queueName(network, from, to);
}

export function isOwnList(queue: string): boolean {
  return queue.startsWith(ownListPrefix);
}

export function spanOf(network: Network, { from, to, messages }: Pick<Range, 'from' | 'to' | 'messages'>): FilledSpan {
  return {
    queue: queueLabel(network, from, to),
    first: messages[0]?.seq ?? 0,
    last: messages.at(-1)?.seq ?? 0,
    messages: messages.slice(0, maxListedMessages).map(({ seq, message }) => viewOfMessage(seq, message)),
  };
}

/** Describes a commit, or gives undefined if it did nothing worth showing. `before` is the rows that it loaded. */
export function viewOfCommit(network: Network, node: NodeId, before: Rows, changes: Changes): Committed | undefined {
  const links = changes.links.map((link) => {
    const was = before.links.find(({ peer }) => peer === link.peer) ?? link;
    return { queue: queueLabel(network, link.peer, node), nq: link.nq, was, count: link.skipped - was.skipped };
  });
  const skipped = links.flatMap(({ queue, count, nq }) => (count > 0 ? [{ queue, count, nq }] : []));
  if (!didWork(changes) && skipped.length === 0) return undefined;

  let unlisted = 0;
  const few = <Row>(rows: readonly Row[]): Row[] => {
    unlisted += Math.max(0, rows.length - maxListedRows);
    return rows.slice(0, maxListedRows);
  };
  const wasClosed = new Map(before.accounts.map(({ id, closed }) => [id, closed]));
  const openedOrClosed = changes.accounts.filter(({ id, closed }) => wasClosed.get(id) !== closed);
  const setbacks = changes.steps.filter(({ kind }) => kind !== 'released');
  return {
    type: 'committed',
    node,
    skipped,
    transfers: few(changes.transfers).map(({ id, refusal }) => ({ id, refusal })),
    setbacks: few(setbacks).map(({ transfer, kind, reason }) => ({ id: transfer, kind, reason })),
    withdrawals: few(changes.withdrawals).map(({ id, status, mode, reason }) => {
      return { id, status, offline: mode === 'partition', reason };
    }),
    entries: few(changes.entries).map(({ account, kind, amount, balance }) => {
      return { account, kind, amount: formatCents(amount), balance: formatCents(balance) };
    }),
    accounts: few(openedOrClosed).map(({ id, closed }) => ({ id, closed })),
    applied: links.flatMap(({ queue, nq, was }) => (nq === was.nq ? [] : [{ queue, first: was.nq + 1, last: nq }])),
    enqueued: [...changes.enqueued].map(([to, messages]) => spanOf(network, { from: node, to, messages })),
    unlisted,
  };
}

/** One span of a queue, from the lowest of these numbers to the highest. */
export function joinSpans(spans: readonly FilledSpan[]): FilledSpan | null {
  const [lowest] = spans.toSorted((one, other) => one.first - other.first);
  return lowest ? { ...lowest, last: Math.max(...spans.map(({ last }) => last)) } : null;
}

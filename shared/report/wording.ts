import type { CrashPoint } from '../model/crash-points.ts';
import type { Fault } from '../model/faults.ts';
import type { Message } from '../model/messages.ts';
import { formatCents } from '../model/money.ts';
import type { NodeId } from '../model/network.ts';
import type { Committed, FilledSpan, NetworkEvent, Span } from './events.ts';

// Messages and events in words, for the page, the terminal and diagrams alike.

export const misdeliveryWords = { drop: 'lost', duplicate: 'sent twice', delay: 'delayed' } as const;

/** What a message says, in its sender's voice. */
export function describeMessage(message: Message): string {
  const amount = 'amount' in message ? formatCents(message.amount) : '';
  switch (message.kind) {
    case 'debit':
    case 'debit-if-funded':
    case 'refund':
      return `${message.kind} ${message.from} ${amount}`;
    case 'credit':
    case 'release':
      return `${message.kind} ${message.to} ${amount}`;
    case 'confirmed':
      return `confirmed ${message.id}: ${message.from} has paid ${amount}`;
    case 'refused':
      return `refused ${message.id}: ${message.from} cannot pay ${amount}`;
    case 'bounced':
      return `bounced ${message.id}: ${message.to} is closed`;
    case 'open':
      return `open ${message.account} with ${amount}`;
    case 'close':
      return `close ${message.account}`;
    case 'list':
      return `list ${message.account} as ${message.closed ? 'closed' : 'open'}`;
    case 'receipt':
      return `receipt through ${message.through}`;
    default:
      return `${message.kind} ${message.id}: ${amount} from ${message.account}`;
  }
}

/** "Q1 #1-2 (debit A1 10.00, credit A1 5.00)" */
export function describeSpan(span: Span | FilledSpan): string {
  const { queue, first, last } = span;
  const name = `${queue} #${first === last ? first : `${first}-${last}`}`;
  if (!('messages' in span)) return name;
  const more = last - first >= span.messages.length ? ['...'] : [];
  return `${name} (${[...span.messages.map(({ text }) => text), ...more].join(', ')})`;
}

/** What a transaction wrote, a few words for each thing. */
export function factsOf(commit: Committed): string[] {
  const why = (reason: string | null): string => (reason ? ` (${reason})` : '');
  return [
    ...commit.skipped.map(({ count }) => `skips ${count === 1 ? 'a message' : `${count} messages`} that NQ covers`),
    ...commit.transfers.map(({ id, refusal }) => `records ${id}${refusal ? ' as refused' : ''}${why(refusal)}`),
    ...commit.setbacks.map(({ id, kind, reason }) => `records ${id} as ${kind}${why(reason)}`),
    ...commit.withdrawals.map(({ id, status, offline, reason }) => {
      return `${id} ${status}${offline ? ' offline' : ''}${why(reason)}`;
    }),
    ...commit.entries.map(({ account, amount, balance, kind }) => {
      const change = amount.startsWith('-') ? `- ${amount.slice(1)}` : `+ ${amount}`;
      return `${account} ${change} = ${balance}${kind === 'penalty' ? ' (penalty)' : ''}`;
    }),
    ...commit.accounts.map(({ id, closed }) => `${closed ? 'closes' : 'opens'} ${id}`),
    ...(commit.unlisted > 0 ? [`${commit.unlisted} more rows`] : []),
    ...commit.applied.map(({ queue, last }) => `NQ of ${queue} = ${last}`),
    ...commit.enqueued.map((span) => `enqueues ${describeSpan(span)}`),
  ];
}

/** One sentence. */
export function describeEvent(event: NetworkEvent, name: (node: NodeId) => string): string {
  switch (event.type) {
    case 'committed':
      return `${name(event.node)} commits: ${factsOf(event).join('; ')}.`;
    case 'sent':
      return `${name(event.node)} hands ${describeSpan(event.range)} to the broker.`;
    case 'received':
      return `${name(event.node)} receives ${describeSpan(event.range)}.`;
    case 'misdelivered':
      return `${describeSpan(event.range)} is ${misdeliveryWords[event.how]}.`;
    case 'crashed':
      return `${name(event.node)} reaches ${event.point}.`;
    case 'died':
      return `${name(event.node)} dies. Its database keeps what was committed.`;
    case 'ready':
      return `${name(event.node)} is running again.`;
    case 'sampled':
      return `${name(event.node)} does more than can be listed.`;
    case 'fault':
      return describeFaultInForce(event.fault, name);
    case 'disarm':
      return `${name(event.node)} will no longer die at ${event.point}.`;
    case 'repair':
      return 'Repair all: every fault ends, and every crash point is disarmed.';
    case 'intervention-failed':
      return `That could not be done. ${event.reason}`;
    case 'unwatched':
      return 'No page was in view for a while. What happened then is not listed.';
  }
}

const nodeFaultWords = {
  kill: 'is killed',
  stop: 'is stopped',
  start: 'is started',
  pause: 'is frozen',
  resume: 'is thawed',
  cut: 'is cut off from the broker',
  heal: 'reaches the broker again',
} as const;

function describeFaultInForce(fault: Fault, name: (node: NodeId) => string): string {
  if (fault.type === 'wipe-broker') return 'The broker loses every job that it holds.';
  if (fault.type === 'crash-at') return `${name(fault.node)} will die when it next reaches ${fault.point}.`;
  if ('node' in fault) return `${name(fault.node)} ${nodeFaultWords[fault.type]}.`;
  return `From now on ${percent(fault.rate)} of the jobs on ${fault.queue} are ${misdeliveryWords[fault.type]}.`;
}

type CommittedWork = CrashPoint extends `${infer Name}:${string}` ? Name : never;

const works: Record<CommittedWork, string> = {
  submit: 'accepting a transfer',
  send: 'sending a message',
  apply: 'applying a message',
  release: 'releasing held money',
  dispense: 'paying cash',
};

/** What a node is doing when it reaches the point. */
export function workAt(point: CrashPoint): string {
  return works[point.split(':')[0] as CommittedWork];
}

/** 0.004 as `0.4%`. */
export function percent(rate: number): string {
  return `${Number((rate * 100).toPrecision(6))}%`;
}

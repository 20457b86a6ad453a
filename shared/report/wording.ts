import type { CrashPoint } from '../model/crash-points.ts';
import type { Fault } from '../model/faults.ts';
import type { Message } from '../model/messages.ts';
import { formatCents } from '../model/money.ts';
import type { NodeId } from '../model/network.ts';
import type { Committed, FilledSpan, MessageView, NetworkEvent, Span } from './events.ts';
import { dollars } from './figures.ts';

// Messages and events in words, for the page, the terminal and diagrams alike.

export const misdeliveryWords = { drop: 'lost', duplicate: 'sent twice', delay: 'delayed' } as const;

/** A message as a few words, such as "debit A1 10.00". */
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

/** Describes consecutive messages of a queue, as in "Q1 #1-2 (debit A1 10.00, credit A1 5.00)". */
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

/** `A>C` reads as "A is greater than C", so the page says `A to C`. */
export function queueTitle(name: string): string {
  return name.replace('>', ' to ');
}

/** A message in words that need no knowledge of the protocol. */
export function messageTitle({ kind, amount }: MessageView): string {
  const money = amount ? ` ${dollars(amount).replace(/\.00$/, '')}` : '';
  return kind.replaceAll('-', ' ') + money;
}

/** Like `factsOf`, but in fuller phrases, because the page has more room than a diagram. */
function spelledOutFactsOf(commit: Committed): string[] {
  return [
    ...factsOf({ ...commit, entries: [], applied: [], enqueued: [] }),
    ...commit.entries.map(({ account, amount, balance, kind }) => {
      const change = amount.startsWith('-') ? `takes ${dollars(amount.slice(1))} from` : `adds ${dollars(amount)} to`;
      return `${change} ${account}${kind === 'penalty' ? ' as a penalty' : ''}, which now holds ${dollars(balance)}`;
    }),
    ...commit.applied.map(({ queue, last }) => `sets its NQ for ${queueTitle(queue)} to ${last}`),
    ...commit.enqueued.map(({ queue, messages, ...numbers }) => {
      const titled = messages.map((message) => ({ ...message, text: messageTitle(message) }));
      return `queues ${describeSpan({ ...numbers, queue: queueTitle(queue), messages: titled })}`;
    }),
  ];
}

/** Describes an event to the user. `name` gives the name to show for a node. */
export function describeEvent(event: NetworkEvent, name: (node: NodeId) => string): string {
  switch (event.type) {
    case 'committed':
      return `${name(event.node)} commits: ${spelledOutFactsOf(event).join('; ')}.`;
    case 'sent':
      return `${name(event.node)} hands ${describeSpan(event.range)} to the broker.`;
    case 'received':
      return `${name(event.node)} receives ${describeSpan(event.range)}.`;
    case 'misdelivered':
      return `${queueTitle(describeSpan(event.range))} is ${misdeliveryWords[event.how]}.`;
    case 'crashed':
      return `${name(event.node)} reaches ${event.point}.`;
    case 'died':
      return `${name(event.node)} crashes. Its database keeps what was committed.`;
    case 'ready':
      return `${name(event.node)} is running again.`;
    case 'sampled':
      return `${name(event.node)} does more than can be listed.`;
    case 'fault':
      return describeFaultInForce(event.fault, name);
    case 'disarm':
      return `${name(event.node)} will no longer crash at ${event.point}.`;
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
  if (fault.type === 'wipe-broker') return 'The broker loses every message that it holds.';
  if (fault.type === 'crash-at') return `${name(fault.node)} will crash when it next reaches ${fault.point}.`;
  if ('node' in fault) return `${name(fault.node)} ${nodeFaultWords[fault.type]}.`;
  return `From now on ${percent(fault.rate)} of the messages in ${queueTitle(fault.queue)} are ${misdeliveryWords[fault.type]}.`;
}

type CommittedWork = CrashPoint extends `${infer Name}:${string}` ? Name : never;

const works: Record<CommittedWork, string> = {
  submit: 'it saves a transfer',
  send: 'it sends a message',
  apply: 'it saves the effect of a message',
  release: 'it saves a release of held money',
  dispense: 'it saves a cash payment',
};

/** A crash point in plain words, such as "just before it saves a transfer". */
export function workAt(point: CrashPoint): string {
  const [work, moment = ''] = point.split(':');
  const when = moment.startsWith('before') ? 'just before' : 'just after';
  return `${when} ${works[work as CommittedWork]}`;
}

/** 0.004 as `0.4%`. */
export function percent(rate: number): string {
  return `${Number((rate * 100).toPrecision(6))}%`;
}

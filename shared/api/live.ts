import type { Pace } from '../control/pace.ts';
import type { CrashPoint } from '../model/crash-points.ts';
import type { MisdeliveryType, Remedy } from '../model/faults.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import type { AtmMode } from '../model/records.ts';
import type { FilledSpan, MessageView, NetworkEvent, Span, Timed } from '../report/events.ts';

// What a network, real or simulated, tells the web page that shows it. Amounts are strings with two decimals.

export interface PicturedAccount {
  readonly id: AccountId;
  readonly balance: string;
  readonly overdraft: boolean;
  readonly closed: boolean;
  /** What an internal account is for. Null for a customer's. */
  readonly purpose: 'requested' | 'confirmed' | 'income' | 'approved' | 'cash' | null;
}

/** A customer's request in one of the page's guided chapters, with the answer that the customer has had so far. */
export interface PicturedRequest {
  readonly amount: string;
  /** The request's idempotency key. Null in the chapters that come before keys are introduced. */
  readonly key: string | null;
  readonly answer: string;
}

export interface PicturedNode {
  readonly id: NodeId;
  readonly role: 'clearing' | 'bank' | 'atm';
  readonly state: 'running' | 'starting' | 'paused' | 'stopped' | 'unreachable';
  readonly cut: boolean;
  readonly crashAt: readonly CrashPoint[];
  readonly mode: AtmMode | null;
  /** True if the node's database did not answer, so that the figures shown are the last ones seen. */
  readonly unreadable: boolean;
  /** The accounts to show. Those that the network file names come first. */
  readonly accounts: readonly PicturedAccount[];
  /** True if the node holds more accounts than `accounts` lists. */
  readonly moreAccounts: boolean;
  readonly requests?: readonly PicturedRequest[];
}

export interface PicturedQueue {
  readonly name: string;
  readonly from: NodeId;
  readonly to: NodeId;
  readonly head: number;
  readonly nq: number;
  readonly skipped: number;
  readonly halted: string | null;
  readonly misdeliveries: readonly { readonly type: MisdeliveryType; readonly rate: number }[];
  /** The first few unprocessed messages, or the last message if all are processed. Empty when traffic is heavy. */
  readonly messages: readonly MessageView[];
  /** The messages that wait in the broker, as one span from the lowest message number to the highest. */
  readonly inBroker: FilledSpan | null;
  /** Present only while the outbox is switched off: the messages that the sender holds and has not sent. */
  readonly inMemory?: readonly MessageView[];
}

/** A network at one moment, as the page draws it. Both live updates and recorded runs are turned into this. */
export interface Picture {
  readonly nodes: readonly PicturedNode[];
  readonly queues: readonly PicturedQueue[];
  readonly brokerUp: boolean;
  readonly remedies?: readonly Remedy[] | undefined;
}

/** The audit's verdict, and the sums that show no money was made or lost: `balances + inMessages = opening`. */
export interface Totals extends Judgement {
  readonly balances: string;
  /** The signed value of unprocessed messages: a credit counts up and a debit down. */
  readonly inMessages: string;
  readonly opening: string;
}

export interface Judgement {
  readonly verdict: 'passes' | 'fails' | 'unknown';
  /** What is wrong, or why there is no verdict. */
  readonly findings: readonly string[];
  /** How many transfers came too fast to be checked one by one. The totals still include their money. */
  readonly unchecked: number;
  /** The correct balance of each account that has gone wrong because the user switched a safeguard off. */
  readonly due?: readonly { readonly account: AccountId; readonly balance: string }[];
}

export type JournalLine = Timed<NetworkEvent> & { readonly id: number };

/** One point of each chart. */
export interface Measurement {
  readonly atMs: number;
  readonly transfersPerSecond: number;
  readonly backlog: number;
  /** The longest time that a sampled transfer took to finish since the last measurement. Null if none finished. */
  readonly settlementMs: number | null;
  /** The faults injected since the last measurement, in a few words each. */
  readonly faults: readonly string[];
}

/** The settings that all open pages share: any page can change them, and every page shows them. */
export interface Controls {
  readonly pace: Pace;
  /** In step-by-step mode, the messages that are held back, in the order in which "Deliver next" will release them. */
  readonly held: readonly Span[];
  readonly traffic: { readonly running: boolean; readonly perSecond: number; readonly mostPerSecond: number };
  /** For each node, the moments in its work at which it can be made to crash. */
  readonly crashPoints: Readonly<Record<NodeId, readonly CrashPoint[]>>;
  /** Whether repeating a key is sure to move no more money. False with that safeguard off or with a user's handlers. */
  readonly honoursKeys: boolean;
}

/** One line of `GET /v1/live/stream`, with only the parts that have changed. The first line has all that is known. */
export interface Update {
  readonly picture?: Picture;
  readonly totals?: Totals;
  /** How much older the totals are than the picture, if the delay is long enough to notice. Otherwise 0. */
  readonly totalsBehindSeconds?: number;
  readonly controls?: Controls;
  /** Events were left out, because there were too many. */
  readonly sampled?: boolean;
  readonly measurement?: Measurement;
  /** New events, ordered so that each comes after the event that caused it. */
  readonly events?: readonly JournalLine[];
  /** Recent history, oldest first. Only the stream's first line has it, and it replaces what the page remembers. */
  readonly recap?: Recap;
}

/** The latest events and measurements. */
export interface Recap {
  readonly journal: readonly JournalLine[];
  readonly measurements: readonly Measurement[];
}

/** What a page can tell its network: the bodies of `POST /v1/live/NAME`. */
export interface Commands {
  pace: { readonly pace: Pace };
  step: { readonly queue?: string | undefined };
  traffic: { readonly running?: boolean | undefined; readonly perSecond?: number | undefined };
  disarm: { readonly node: NodeId; readonly point: CrashPoint };
}

export interface OutboxPage {
  /** Newest first. `key` names the message's transfer or withdrawal, so that the page can fetch its timeline. */
  readonly messages: readonly (MessageView & { readonly at: string; readonly key: string | null })[];
}

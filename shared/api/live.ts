import type { Pace } from '../control/pace.ts';
import type { CrashPoint } from '../model/crash-points.ts';
import type { MisdeliveryType, Remedy } from '../model/faults.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import type { AtmMode } from '../model/records.ts';
import type { FilledSpan, MessageView, NetworkEvent, Span, Timed } from '../report/events.ts';

// What a network, real or simulated, tells its page. Amounts are strings with two decimals, as everywhere in the API.

export interface PicturedAccount {
  readonly id: AccountId;
  readonly balance: string;
  readonly overdraft: boolean;
  readonly closed: boolean;
  /** What an internal account is for. Null for a customer's. */
  readonly purpose: 'requested' | 'confirmed' | 'income' | 'approved' | 'cash' | null;
}

/** A customer's request in a chapter, and the word for what the customer has heard. */
export interface PicturedRequest {
  readonly amount: string;
  /** Null until the chapters have introduced keys. */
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
  /** Its database did not answer, so its figures are the last ones seen. */
  readonly unreadable: boolean;
  /** Those of the network file come first. */
  readonly accounts: readonly PicturedAccount[];
  /** It holds more accounts than are listed. */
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
  /** The first few messages after NQ, or the last message if none waits. None under load. */
  readonly messages: readonly MessageView[];
  /** The ranges that wait in the broker, from the lowest number to the highest. */
  readonly inBroker: FilledSpan | null;
  /** Present only while the outbox is switched off: the messages that the sender holds and has not sent. */
  readonly inMemory?: readonly MessageView[];
}

/** A network at one moment. The live stream and a replayed trace both come down to this. */
export interface Picture {
  readonly nodes: readonly PicturedNode[];
  readonly queues: readonly PicturedQueue[];
  readonly brokerUp: boolean;
  readonly remedies?: readonly Remedy[] | undefined;
}

/** The two sides of the conservation equation, and the audit's verdict. */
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
  /** Transfers that came too fast to be checked one by one. The equation covers them too. */
  readonly unchecked: number;
  /** What each account should hold whose balance a missing safeguard has made wrong. */
  readonly due?: readonly { readonly account: AccountId; readonly balance: string }[];
}

export type JournalLine = Timed<NetworkEvent> & { readonly id: number };

/** One point of each chart. */
export interface Measurement {
  readonly atMs: number;
  readonly transfersPerSecond: number;
  readonly backlog: number;
  /** The slowest of the sampled transfers that finished since the last measurement. */
  readonly settlementMs: number | null;
  /** Those since the last measurement, in a few words each. */
  readonly faults: readonly string[];
}

/** What any page can change, and every page shows. */
export interface Controls {
  readonly pace: Pace;
  /** Step by step: what could be delivered now, in the order in which "Deliver next" will take it. */
  readonly held: readonly Span[];
  readonly traffic: { readonly running: boolean; readonly perSecond: number; readonly mostPerSecond: number };
  /** The points that each node's work can reach. */
  readonly crashPoints: Readonly<Record<NodeId, readonly CrashPoint[]>>;
  /** A repeated key is known to move no more money. It is not with that safeguard out, or with a user's handlers. */
  readonly honoursKeys: boolean;
}

/** One line of `GET /v1/live/stream`: whatever has changed. The first holds all that is known. */
export interface Update {
  readonly picture?: Picture;
  readonly totals?: Totals;
  /** How far the totals trail the picture, if it is long enough to notice. Otherwise 0. */
  readonly totalsBehindSeconds?: number;
  readonly controls?: Controls;
  /** Events were left out, because there were too many. */
  readonly sampled?: boolean;
  readonly measurement?: Measurement;
  /** Causes come before their effects. */
  readonly events?: readonly JournalLine[];
  /** Only in the first line, in place of whatever the page remembers. Oldest first. */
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
  /** Newest first. `key` finds the timeline of what a message is about. */
  readonly messages: readonly (MessageView & { readonly at: string; readonly key: string | null })[];
}

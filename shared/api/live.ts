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
}

/** A network at one moment. The live stream and a replayed trace both come down to this. */
export interface Picture {
  readonly nodes: readonly PicturedNode[];
  readonly queues: readonly PicturedQueue[];
  readonly brokerUp: boolean;
  readonly remedies?: readonly Remedy[] | undefined;
}

/** The two sides of the conservation equation, and the audit's verdict. */
export interface Totals {
  readonly balances: string;
  /** The signed value of unprocessed messages: a credit counts up and a debit down. */
  readonly inMessages: string;
  readonly opening: string;
  readonly verdict: 'passes' | 'fails' | 'unknown';
  /** What is wrong, or why there is no verdict. */
  readonly findings: readonly string[];
  /** Transfers that came too fast to be checked one by one. The equation covers them too. */
  readonly unchecked: number;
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

export interface TourListing {
  readonly id: string;
  readonly name: string;
  /** Why this network cannot show it. */
  readonly obstacle: string | null;
}

export interface TourProgress {
  readonly id: string;
  readonly name: string;
  readonly state: 'playing' | 'paused' | 'finished' | 'failed';
  /** 0 while the network is being made ready. */
  readonly step: number;
  readonly steps: number;
  readonly sentence: string;
  /** What the step's request was answered, or what its check found. */
  readonly result: string | null;
  readonly accounts: readonly AccountId[];
  /** The scenario's own accounts had moved on, so others stand in for them. */
  readonly freshAccounts: boolean;
}

/** What any page can change, and every page shows. */
export interface Controls {
  readonly pace: Pace;
  /** Step by step: what could be delivered now, in the order in which "Deliver next" will take it. */
  readonly held: readonly Span[];
  readonly traffic: { readonly running: boolean; readonly perSecond: number; readonly mostPerSecond: number };
  /** The points that each node's work can reach. */
  readonly crashPoints: Readonly<Record<NodeId, readonly CrashPoint[]>>;
  readonly tours: readonly TourListing[];
  readonly tour: TourProgress | null;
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
  tour: { readonly action: 'start'; readonly id: string } | { readonly action: 'pause' | 'resume' | 'next' | 'close' };
  disarm: { readonly node: NodeId; readonly point: CrashPoint };
}

export interface OutboxPage {
  /** Newest first. `key` finds the timeline of what a message is about. */
  readonly messages: readonly (MessageView & { readonly at: string; readonly key: string | null })[];
}

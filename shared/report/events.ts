import type { CrashPoint } from '../model/crash-points.ts';
import type { Fault, MisdeliveryType } from '../model/faults.ts';
import type { Message } from '../model/messages.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import type { EntryKind } from '../model/records.ts';

// What happens in a network, as plain JSON. Real nodes, the simulator and traces all tell it in these terms.
// Amounts are strings with two decimals.

/** Consecutive messages of one queue, given by the numbers of the first and the last. */
export interface Span {
  readonly queue: string;
  readonly first: number;
  readonly last: number;
}

export interface MessageView {
  readonly seq: number;
  readonly kind: Message['kind'];
  readonly amount: string | null;
  readonly text: string;
}

/** A span, with its first few messages. */
export interface FilledSpan extends Span {
  readonly messages: readonly MessageView[];
}

/** One database transaction at one node. For a large one, only the first few rows of each kind are listed. */
export interface Committed {
  readonly type: 'committed';
  readonly node: NodeId;
  /** Messages that arrived again and were skipped. `nq` is how many of the queue's messages have been processed. */
  readonly skipped: readonly { readonly queue: string; readonly count: number; readonly nq: number }[];
  readonly transfers: readonly { readonly id: string; readonly refusal: string | null }[];
  /** Transfers that were accepted earlier, and that this transaction recorded as refused or bounced. */
  readonly setbacks: readonly { readonly id: string; readonly kind: string; readonly reason: string | null }[];
  readonly withdrawals: readonly {
    readonly id: string;
    readonly status: string;
    readonly offline: boolean;
    readonly reason: string | null;
  }[];
  readonly entries: readonly {
    readonly account: AccountId;
    readonly kind: EntryKind;
    readonly amount: string;
    readonly balance: string;
  }[];
  /** The accounts that this transaction opened or closed. */
  readonly accounts: readonly { readonly id: AccountId; readonly closed: boolean }[];
  /** The messages that this transaction processed. */
  readonly applied: readonly Span[];
  readonly enqueued: readonly FilledSpan[];
  /** How many rows are not listed. */
  readonly unlisted: number;
}

export type NodeEvent =
  | Committed
  | ({ readonly node: NodeId } & (
      | { readonly type: 'sent' | 'received'; readonly range: FilledSpan }
      | { readonly type: 'misdelivered'; readonly how: MisdeliveryType; readonly range: Span }
      | { readonly type: 'crashed'; readonly point: CrashPoint }
      | { readonly type: 'died' | 'ready' }
      /** The node had too many events to report, and left out `dropped` of them. */
      | { readonly type: 'sampled'; readonly dropped: number }
    ));

/** Something that a user does to the network. It is reported before it takes effect, so it precedes its results. */
export type Intervention =
  | { readonly type: 'fault'; readonly fault: Fault }
  | { readonly type: 'disarm'; readonly node: NodeId; readonly point: CrashPoint }
  | { readonly type: 'repair' };

export type NetworkEvent =
  | NodeEvent
  | Intervention
  | { readonly type: 'intervention-failed'; readonly reason: string }
  /** Nobody watched for a while, so events are missing here. */
  | { readonly type: 'unwatched' };

export type Timed<Event> = Event & { readonly atMs: number };

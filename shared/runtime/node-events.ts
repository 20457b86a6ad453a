import type { Purpose } from '../model/effects.ts';
import type { MisdeliveryType } from '../model/faults.ts';
import type { NodeId } from '../model/network.ts';

/** Consecutive numbers of the queue that a node shares with a peer. */
export interface Span {
  readonly peer: NodeId;
  readonly first: number;
  readonly last: number;
}

/** Something that a node has just done, as plain JSON, for those who watch. */
export type NodeEvent = { readonly node: NodeId; readonly atMs: number } & (
  | {
      readonly type: 'committed';
      readonly purpose: Purpose;
      readonly enqueued: readonly Span[];
      /** The links whose row changed, as they now stand. */
      readonly links: readonly { readonly peer: NodeId; readonly nq: number; readonly skipped: number }[];
      /** The last few entries, with amounts as `"-10.00"`. */
      readonly entries: readonly {
        readonly account: string;
        readonly kind: string;
        readonly reference: string;
        readonly amount: string;
        readonly balance: string;
      }[];
    }
  | { readonly type: 'sent' | 'received'; readonly range: Span }
  | { readonly type: 'misdelivered'; readonly how: MisdeliveryType; readonly range: Span }
);

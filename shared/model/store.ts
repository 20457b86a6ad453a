import type { Position, QueuedMessage } from './messages.ts';
import type { AccountId, NodeId } from './network.ts';
import type { Account, Entry, Link, Listing, NodeRecord, Transfer, TransferStep, Withdrawal } from './records.ts';

// What passes between the protocol and a database. The protocol names the rows that it needs (the read set), gets those
// rows, and returns its changes.

/** The rows to load, beside the node's own row and its links, which always are. Repeats do no harm. */
export interface ReadSet {
  readonly accounts?: readonly AccountId[];
  readonly listings?: readonly AccountId[];
  readonly transfers?: readonly string[];
  /** Every step of these transfers. */
  readonly steps?: readonly string[];
  /** By `withdrawalReference`. */
  readonly withdrawals?: readonly string[];
  /** Every withdrawal that still waits for its bank. */
  readonly asking?: boolean;
  readonly outbox?: OutboxQuery;
}

export interface OutboxQuery {
  readonly peer: NodeId;
  readonly after: number;
  readonly limit: number;
}

export interface OutboxSlice {
  /** The position that was asked for, or null if the queue is not that long. */
  readonly after: Position | null;
  readonly messages: readonly QueuedMessage[];
}

/** All of one instant, except that outside a transaction the outbox may be from just before it. */
export interface Rows {
  readonly node: NodeRecord;
  readonly links: readonly Link[];
  readonly accounts: readonly Account[];
  readonly listings: readonly Listing[];
  readonly transfers: readonly Transfer[];
  readonly steps: readonly TransferStep[];
  readonly withdrawals: readonly Withdrawal[];
  readonly outbox: OutboxSlice | null;
}

/** What one transaction writes. */
export interface Changes {
  // These replace the row with the same key.
  readonly node: NodeRecord | null;
  readonly links: readonly Link[];
  readonly accounts: readonly Account[];
  readonly listings: readonly Listing[];
  readonly withdrawals: readonly Withdrawal[];
  // These are only ever appended. A repeated transfer id, or step of one kind, fails the transaction.
  readonly entries: readonly Entry[];
  readonly transfers: readonly Transfer[];
  readonly steps: readonly TransferStep[];
  readonly enqueued: ReadonlyMap<NodeId, readonly QueuedMessage[]>;
  /** The links, among those above, whose NQ moved. */
  readonly advanced: readonly Link[];
}

/** False for a transaction that wrote nothing, or only counted skips. */
export function didWork(changes: Changes): boolean {
  const { accounts, listings, withdrawals, transfers, steps, advanced } = changes;
  return (
    changes.enqueued.size > 0 ||
    [accounts, listings, withdrawals, transfers, steps, advanced].some((rows) => rows.length > 0)
  );
}

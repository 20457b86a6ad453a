import type { Position, QueuedMessage } from './messages.ts';
import type { AccountId, NodeId } from './network.ts';
import type { Account, Entry, Link, Listing, NodeRecord, Transfer, TransferStep, Withdrawal } from './records.ts';

// What passes between the protocol and a database. The protocol names the rows that it needs (the read set), gets those
// rows, and returns its changes.

/** The rows to load. The node's own row and its `links` rows are always loaded too. An id may be listed twice. */
export interface ReadSet {
  readonly accounts?: readonly AccountId[];
  readonly listings?: readonly AccountId[];
  readonly transfers?: readonly string[];
  /** Ids of transfers whose steps (released, refused or bounced) are to be loaded. */
  readonly steps?: readonly string[];
  /** Each is `ATM/key`, as `withdrawalReference` makes it. */
  readonly withdrawals?: readonly string[];
  /** Whether to load every withdrawal for which the ATM still waits for the bank's answer. */
  readonly asking?: boolean;
  readonly outbox?: OutboxQuery;
}

export interface OutboxQuery {
  readonly peer: NodeId;
  readonly after: number;
  readonly limit: number;
}

export interface OutboxSlice {
  /** The position of message number `OutboxQuery.after`, or null if the queue has fewer messages than that. */
  readonly after: Position | null;
  readonly messages: readonly QueuedMessage[];
}

/** The loaded rows, all from one snapshot. Outside a transaction, `outbox` alone may be slightly older. */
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
  // Each row in this group is inserted, or replaces the stored row with the same key.
  readonly node: NodeRecord | null;
  readonly links: readonly Link[];
  readonly accounts: readonly Account[];
  readonly listings: readonly Listing[];
  readonly withdrawals: readonly Withdrawal[];
  // Rows in this group are only inserted. A duplicate transfer, or step of the same kind, fails the transaction.
  readonly entries: readonly Entry[];
  readonly transfers: readonly Transfer[];
  readonly steps: readonly TransferStep[];
  readonly enqueued: ReadonlyMap<NodeId, readonly QueuedMessage[]>;
  /** Those of `links` on which this transaction processed new messages, and so raised `nq`. */
  readonly advanced: readonly Link[];
}

/** False for a transaction that changed no account, transfer or withdrawal, and enqueued or applied no message. */
export function didWork(changes: Changes): boolean {
  const { accounts, listings, withdrawals, transfers, steps, advanced } = changes;
  return (
    changes.enqueued.size > 0 ||
    [accounts, listings, withdrawals, transfers, steps, advanced].some((rows) => rows.length > 0)
  );
}

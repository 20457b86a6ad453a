import type { QueuedMessage } from '../model/messages.ts';
import type { Cents } from '../model/money.ts';
import type { NodeId } from '../model/network.ts';
import type { Account, Entry, Link, Transfer, Withdrawal } from '../model/records.ts';

export type Awaitable<Value> = Value | Promise<Value>;

/** One node at one instant. Entries, transfers and outbox rows never change, so they can be read later. */
export interface NodeTotals {
  readonly entryCount: number;
  readonly transferCount: number;
  readonly links: readonly Link[];
  readonly accountCount: number;
  readonly balanceTotal: Cents;
  /** Clearing bank only: the opening balances of its whole directory. */
  readonly openingTotal: Cents;
  readonly details?: Details | undefined;
}

/** The rows that can be updated, and so must be read in the same snapshot as the totals. */
export interface Details {
  readonly accounts: readonly Account[];
  /** Entries whose position is not between 1 and `entryCount`. There should be none. */
  readonly strayEntries: readonly Entry[];
  /** ATM only: the withdrawals for which it paid out cash. */
  readonly dispensed: readonly Pick<Withdrawal, 'id' | 'account' | 'amount' | 'mode'>[];
  /** ATM only, if recorded: messages processed (`nq`) and enqueued (`head`) after each transaction that applied any. */
  readonly advances: readonly Pick<Link, 'nq' | 'head'>[];
}

export type Acceptance = Pick<Transfer, 'position' | 'id' | 'from' | 'to' | 'amount' | 'route' | 'refusal'>;

/** What the auditor reads of one node. Lists hold the numbers above `after` up to `through`, in order. */
export interface AuditSource {
  snapshot(withDetails: boolean): Awaitable<NodeTotals>;
  entries(after: number, through: number): Awaitable<readonly Entry[]>;
  transfers(after: number, through: number): Awaitable<readonly Acceptance[]>;
  outbox(peer: NodeId, after: number, through: number): Awaitable<readonly QueuedMessage[]>;
  /** The random string stored with one message, or null if the outbox has no message with that number. */
  token(peer: NodeId, seq: number): Awaitable<string | null>;
}

export type Sources = (node: NodeId) => AuditSource;

import type { DeclineReason, Payment, RefusalReason, WithdrawalDetails } from './messages.ts';
import type { Cents } from './money.ts';
import type { AccountId, NodeId } from './network.ts';

// The rows of a node's database.

/** The one row of the table that every write transaction locks first. */
export interface NodeRecord {
  /** The network's random id, made with the clearing bank's database. Null at another node until it has joined. */
  readonly identity: string | null;
  /** A random id made with this database. The node asks to join with it, and accepts only a reply that repeats it. */
  readonly nonce: string;
  /** An id for this run of the database. It changes on a restore, a copy or a server restart; no backup holds it. */
  readonly incarnation: string;
  /** The last incarnation in which the node checked with its peers for lost commits. If old, new work must wait. */
  readonly comparedIncarnation: string;
  readonly entryCount: number;
  readonly transferCount: number;
  /** ATM only: banks that let a withdrawal time out and have not been heard from since. */
  readonly silentBanks: readonly NodeId[];
  /** ATM only: banks whose queues are stopped because they lost commits, as the clearing bank has reported. */
  readonly haltedBanks: readonly NodeId[];
}

/** A link is the pair of queues, one in each direction, between this node and another (the peer). */
export interface Link {
  readonly peer: NodeId;
  /** How many messages this node has enqueued for the peer. They are numbered 1 to `head`, with no gaps. */
  readonly head: number;
  /** Clearing bank only: how many of those messages the peer has reported as processed. */
  readonly receipt: number;
  /** NQ: how many of the peer's messages this node has processed. */
  readonly nq: number;
  /** The random string that message number `nq` carried. It shows if a restored peer has reused that number. */
  readonly token: string;
  /** How many messages arrived again after they had been processed, and so were skipped. */
  readonly skipped: number;
  /** Why both queues are halted (stopped because a database has lost commits), or null while they run. */
  readonly haltReason: string | null;
  /** While the queues are halted, the node whose database has lost commits. */
  readonly lostBy: NodeId | null;
  /** A random id for this halt or, at an ATM, for news of a bank's halt. Only a reply that repeats it lifts either. */
  readonly haltToken: string | null;
}

export interface Account {
  readonly id: AccountId;
  readonly opening: Cents;
  readonly balance: Cents;
  readonly overdraft: boolean;
  readonly closed: boolean;
}

/** A line of the directory: what the clearing bank and the ATMs know of an account anywhere. */
export interface Listing {
  readonly id: AccountId;
  readonly bank: NodeId;
  readonly overdraft: boolean;
  readonly closed: boolean;
  /** True for an account that the protocol keeps for itself (see internal-accounts.ts), false for a customer's. */
  readonly internal: boolean;
  /** Clearing bank only: the opening balance. */
  readonly opening: Cents;
  /** ATM only: cash paid from this account without the bank's approval, which the bank has not confirmed yet. */
  readonly paidOffline: Cents;
}

export type TransferEntryKind = 'debit' | 'credit' | 'refund' | 'requested' | 'confirmed' | 'refused' | 'released';
export type WithdrawalEntryKind = 'withdrawal' | 'reversal' | 'penalty' | 'cash';
export type EntryKind = TransferEntryKind | WithdrawalEntryKind;

export interface Entry {
  /** Counts all entries of this node, from 1, with no gaps. */
  readonly position: number;
  readonly account: AccountId;
  readonly kind: EntryKind;
  /** A transfer's id, or a withdrawal's `ATM/key`. */
  readonly reference: string;
  readonly amount: Cents;
  /** The account's balance after this entry. */
  readonly balance: Cents;
}

export function isForWithdrawal({ kind }: { readonly kind: string }): boolean {
  return kind === 'withdrawal' || kind === 'reversal' || kind === 'penalty' || kind === 'cash';
}

export type Route = 'local' | 'direct' | 'holding';
export type TransferStatus = 'pending' | 'settled' | 'refused' | 'returned';

export interface StatusAndReason {
  readonly status: TransferStatus;
  readonly reason: RefusalReason | null;
}

/** A transfer as the clearing bank accepted it. It never changes: later news is a `TransferStep`. */
export interface Transfer extends Payment {
  /** Counts all transfers, from 1, with no gaps. */
  readonly position: number;
  readonly route: Route;
  readonly memo: string | null;
  readonly payerBank: NodeId;
  readonly payeeBank: NodeId;
  /** Set if the clearing bank refused the transfer at once, in which case no money moved. */
  readonly refusal: RefusalReason | null;
  /** The debit message's number in the queue to the payer's bank. Null if accepting the transfer enqueued no debit. */
  readonly debitSeq: number | null;
  /** The credit message's number in the queue to the payee's bank. Null if accepting it enqueued no credit. */
  readonly creditSeq: number | null;
}

export interface TransferStep {
  readonly transfer: string;
  readonly kind: 'released' | 'refused' | 'bounced';
  /** The queue number of the credit (if released) or refund (if bounced). Null if the step enqueued neither. */
  readonly seq: number | null;
  readonly reason: RefusalReason | null;
}

export type AtmMode = 'normal' | 'partition';

/** At the ATM: `asking`, then `dispensed` or `declined`. At the bank: `approved`, then `paid` or `cancelled`. */
export type WithdrawalStatus = 'asking' | 'dispensed' | 'declined' | 'approved' | 'paid' | 'cancelled';

export interface Withdrawal extends WithdrawalDetails {
  readonly status: WithdrawalStatus;
  /** At the bank, `partition` means that the cash was paid with no approval. */
  readonly mode: AtmMode;
  readonly reason: DeclineReason | null;
}

/** Identifies a withdrawal across the network. Its id is unique at its ATM, and no ATM's name contains a slash. */
export function withdrawalReference({ atm, id }: Pick<WithdrawalDetails, 'atm' | 'id'>): string {
  return `${atm}/${id}`;
}

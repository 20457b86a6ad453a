import type { DeclineReason, Payment, RefusalReason, WithdrawalDetails } from './messages.ts';
import type { Cents } from './money.ts';
import type { AccountId, NodeId } from './network.ts';

// The rows of a node's database.

/** The one row of the table that every write transaction locks first. */
export interface NodeRecord {
  /** Made at random with the clearing bank's database. Null at another node until it has joined. */
  readonly identity: string | null;
  /** Made at random with this node's database. */
  readonly nonce: string;
  /** Not stored, so no backup holds it. It changes whenever the database is put back, copied or its server restarted. */
  readonly incarnation: string;
  /** The latest incarnation in which the node has compared histories with its peers. In any other, it may have lost commits. */
  readonly comparedIncarnation: string;
  readonly entryCount: number;
  readonly transferCount: number;
  /** ATM only: banks that let a withdrawal time out and have not been heard from since. */
  readonly silentBanks: readonly NodeId[];
  /** ATM only: banks whose link the clearing bank has said is halted. */
  readonly haltedBanks: readonly NodeId[];
}

/** This node's end of the two queues that it shares with a peer. */
export interface Link {
  readonly peer: NodeId;
  /** Messages enqueued for the peer. Their numbers are 1 to `head`, with no gaps. */
  readonly head: number;
  /** Clearing bank only: how many of those the peer's receipts cover. */
  readonly receipt: number;
  /** Messages processed from the peer. */
  readonly nq: number;
  /** The token of message `nq`. */
  readonly token: string;
  /** Redelivered messages that NQ already covered. */
  readonly skipped: number;
  /** Why both queues are stopped, or null. */
  readonly haltReason: string | null;
  /** While they are stopped, the node whose database has lost commits. */
  readonly lostBy: NodeId | null;
  /** The token of the transaction that stopped them or, at an ATM, that learned of a bank's halt. */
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
  /** A holding, income, approved or cash account. */
  readonly internal: boolean;
  /** Clearing bank only: the opening balance. */
  readonly opening: Cents;
  /** ATM only: cash paid in partition mode that the bank has not confirmed yet. */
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
  /** The debit's number in the queue to the payer's bank, if this transaction enqueued one. */
  readonly debitSeq: number | null;
  /** The same for the credit. */
  readonly creditSeq: number | null;
}

export interface TransferStep {
  readonly transfer: string;
  readonly kind: 'released' | 'refused' | 'bounced';
  /** The number of the credit (released) or refund (bounced), unless it posted at the clearing bank. */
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

/** Keys are unique per ATM, and a node id holds no slash. */
export function withdrawalReference({ atm, id }: Pick<WithdrawalDetails, 'atm' | 'id'>): string {
  return `${atm}/${id}`;
}

import type { Cents } from './money.ts';
import type { AccountId, NodeId } from './network.ts';

export type RefusalReason = 'insufficient-funds' | 'payer-closed' | 'payee-closed';

export type DeclineReason =
  'insufficient-funds' | 'account-closed' | 'no-overdraft' | 'offline-limit' | 'restarted' | 'link-halted';

/** The details that every message about a transfer carries, so that the receiver need not look the transfer up. */
export interface Payment {
  /** The transfer's id. */
  readonly id: string;
  readonly from: AccountId;
  readonly to: AccountId;
  readonly amount: Cents;
}

export interface TransferMessage extends Payment {
  readonly kind:
    | 'debit' // clearing bank to the payer's bank
    | 'debit-if-funded' // the same, but the bank refuses if the funds are not there
    | 'credit' // clearing bank to the payee's bank
    | 'refund' // clearing bank to the payer's bank, after a credit has bounced
    | 'confirmed' // payer's bank to the clearing bank: the funds were there
    | 'bounced' // payee's bank to the clearing bank: the account is closed
    | 'release'; // clearing bank to itself: pay out this money from the holding account
}

/** The payer's bank tells the clearing bank that it took nothing. */
export interface RefusedMessage extends Payment {
  readonly kind: 'refused';
  readonly reason: RefusalReason;
}

/** What every message about a withdrawal carries. The clearing bank reads `atm` and `bank` to forward the message. */
export interface WithdrawalDetails {
  /** The idempotency key of the customer's request. It is unique only within one ATM. */
  readonly id: string;
  readonly atm: NodeId;
  readonly bank: NodeId;
  readonly account: AccountId;
  readonly amount: Cents;
}

export interface AtmMessage extends WithdrawalDetails {
  readonly kind:
    | 'authorize' // ATM to bank: may I pay?
    | 'paid' // ATM to bank: I have paid out the cash
    | 'cancelled'; // ATM to bank: I gave up on your answer and paid nothing
}

export type BankAnswerMessage = WithdrawalDetails &
  (
    | { readonly kind: 'approved' }
    | { readonly kind: 'declined'; readonly reason: DeclineReason }
    | { readonly kind: 'posted' } // the bank has acted on `paid` or `cancelled`
  );

export interface OpenMessage {
  readonly kind: 'open';
  readonly account: AccountId;
  /** The opening balance. */
  readonly amount: Cents;
  readonly overdraft: boolean;
}

export interface CloseMessage {
  readonly kind: 'close';
  readonly account: AccountId;
}

/** Tells an ATM that an account was opened or closed, so that its copy of the list of accounts stays up to date. */
export interface ListMessage {
  readonly kind: 'list';
  readonly account: AccountId;
  readonly bank: NodeId;
  readonly overdraft: boolean;
  readonly closed: boolean;
}

/** Tells the clearing bank that `node` has processed the messages sent to it, up to and including `through`. */
export interface ReceiptMessage {
  readonly kind: 'receipt';
  readonly node: NodeId;
  readonly through: number;
}

export type Message =
  | TransferMessage
  | RefusedMessage
  | AtmMessage
  | BankAnswerMessage
  | OpenMessage
  | CloseMessage
  | ListMessage
  | ReceiptMessage;

/**
 * A place in a queue. After a restore the same number can be given to another message, and the token tells the two
 * apart.
 */
export interface Position {
  readonly seq: number;
  /** A random string, shared by all the messages that one transaction enqueued. */
  readonly token: string;
}

export const queueStart: Position = { seq: 0, token: '' };

export interface QueuedMessage extends Position {
  readonly message: Message;
}

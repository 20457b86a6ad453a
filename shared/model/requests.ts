import type { Payment } from './messages.ts';
import type { Cents } from './money.ts';
import type { AccountId, AccountOpening } from './network.ts';
import type { Listing, Route, Transfer, Withdrawal } from './records.ts';

export interface TransferRequest extends Payment {
  readonly route?: Route | undefined;
  readonly memo?: string | undefined;
}

export interface WithdrawalRequest {
  readonly id: string;
  readonly account: AccountId;
  readonly amount: Cents;
}

export type AccountRequest =
  { readonly action: 'open'; readonly account: AccountOpening } | { readonly action: 'close'; readonly id: AccountId };

export type RejectionCode =
  | 'unknown-account'
  | 'unknown-bank'
  | 'internal-account'
  | 'same-account'
  | 'route-not-allowed'
  | 'key-reused'
  | 'account-exists'
  | 'link-halted';

/** The answer to a request that is invalid, or needs a stopped queue. Nothing is written, so its key stays unused. */
export interface Rejection {
  readonly rejected: RejectionCode;
  readonly detail: string;
  /** The account or bank that nobody knows, so that the API can suggest another. */
  readonly unknown?: string;
}

export interface Recorded<Record> {
  readonly record: Record;
  /** The same request came before, and this one changed nothing. */
  readonly replayed: boolean;
}

export type Outcome<Record> = Recorded<Record> | Rejection;

/** What callers can ask of a node, and what each request leaves on record. */
export interface Calls {
  submit: { request: TransferRequest; record: Transfer };
  withdraw: { request: WithdrawalRequest; record: Withdrawal };
  register: { request: AccountRequest; record: Listing };
}

export type CallType = keyof Calls;
export type AnyOutcome = Outcome<Calls[CallType]['record']>;

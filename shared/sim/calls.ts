import type { Cents } from '../model/money.ts';
import type { AccountId, AccountOpening, Network, NodeId } from '../model/network.ts';
import type { Route } from '../model/records.ts';
import type { AccountRequest, TransferRequest, WithdrawalRequest } from '../model/requests.ts';

/** One caller's request. The caller repeats it after every error, until it is answered. */
export type Call =
  | { readonly type: 'submit'; readonly request: TransferRequest }
  | { readonly type: 'register'; readonly request: AccountRequest }
  | { readonly type: 'withdraw'; readonly request: WithdrawalRequest; readonly atm: NodeId };

export function transfer(id: string, from: AccountId, to: AccountId, amount: Cents, route?: Route): Call {
  return { type: 'submit', request: { id, from, to, amount, route } };
}

export function withdrawal(atm: NodeId, id: string, account: AccountId, amount: Cents): Call {
  return { type: 'withdraw', request: { id, account, amount }, atm };
}

export function opening(account: AccountOpening): Call {
  return { type: 'register', request: { action: 'open', account } };
}

export function closing(id: AccountId): Call {
  return { type: 'register', request: { action: 'close', id } };
}

export function nodeCalled(network: Network, call: Call): NodeId {
  return call.type === 'withdraw' ? call.atm : network.clearing;
}

import { formatCents } from '../../model/money.ts';
import type { AccountId } from '../../model/network.ts';
import { type Transfer, type Withdrawal, withdrawalReference } from '../../model/records.ts';
import type { Outcome, TransferRequest, WithdrawalRequest } from '../../model/requests.ts';
import type { Answered } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';

/** Checks an answer to a caller against the stored row. The row's meaning is fixed, so repeats are checked too. */
export function checkAnswer(ledgers: Ledgers, { request: { call, node }, outcome }: Answered): void {
  if (ledgers.history === 'torn' && 'rejected' in outcome && outcome.rejected === 'link-halted') return;
  if (call.type === 'submit') {
    checkTransferAnswer(ledgers, call.request, outcome as Outcome<Transfer>);
  } else if (call.type === 'withdraw') {
    checkWithdrawalAnswer(ledgers, node, call.request, outcome as Outcome<Withdrawal>);
  } else if ('record' in outcome) {
    const listing = ledgers.clearing.listings.get(outcome.record.id);
    if (listing && (call.request.action === 'open' || listing.closed)) return;
    ledgers.violate(
      'answers',
      `A caller was told that the order to ${call.request.action} ${outcome.record.id} is stored, but it is not.`,
    );
  }
}

function checkTransferAnswer(ledgers: Ledgers, request: TransferRequest, outcome: Outcome<Transfer>): void {
  const { id, from, to, amount } = request;
  const stored = ledgers.clearing.transfers.get(id);
  const bank = ledgers.name(ledgers.network.clearing);
  const violate = (what: string): void => ledgers.violate('answers', `${bank} ${what}.`);
  const sameMoney = stored?.from === from && stored.to === to && stored.amount === amount;
  const same = sameMoney && stored.memo === (request.memo ?? null);
  if ('rejected' in outcome) {
    const sameRoute = stored && routeOf(ledgers, request) === stored.route;
    const hasCause = outcome.rejected === 'key-reused' ? stored && !(same && sameRoute) : isDoubtful(ledgers, request);
    if (!hasCause) violate(`rejected ${id} as ${outcome.rejected}, although the request was in order`);
  } else if (!stored) {
    violate(
      `told its caller that ${id} was accepted, but has not committed it; a crash now loses ${formatCents(amount)}`,
    );
  } else if (!same) {
    violate(`accepted ${formatCents(amount)} from ${from} to ${to} under the key ${id}, which names another transfer`);
  } else if (outcome.record.refusal !== stored.refusal || outcome.record.amount !== stored.amount) {
    violate(`gave an answer for ${id} that differs from the one that it has stored`);
  }
}

function checkWithdrawalAnswer(
  ledgers: Ledgers,
  atm: string,
  { id, account, amount }: WithdrawalRequest,
  outcome: Outcome<Withdrawal>,
): void {
  const stored = ledgers.of(atm).withdrawals.get(withdrawalReference({ atm, id }));
  const same = stored?.account === account && stored.amount === amount;
  if ('rejected' in outcome) {
    const hasCause = outcome.rejected === 'key-reused' ? stored && !same : !isFounding(ledgers, account);
    if (!hasCause)
      ledgers.violate('answers', `${atm} rejected ${id} as ${outcome.rejected}, although it was in order.`);
  } else if (!same || stored.status !== outcome.record.status) {
    ledgers.violate('answers', `${atm} answered ${id} as ${outcome.record.status}, but has not committed that.`);
  }
}

function routeOf({ clearing, network }: Ledgers, { from, to, route }: TransferRequest): Transfer['route'] {
  const payer = clearing.listings.get(from);
  if (payer?.bank === network.clearing && clearing.listings.get(to)?.bank === network.clearing) return 'local';
  return route ?? (payer?.overdraft ? 'direct' : 'holding');
}

/** Whether rejecting the transfer may have been right. An account opened during the run may not have existed yet. */
function isDoubtful(ledgers: Ledgers, request: TransferRequest): boolean {
  const { from, to, route } = request;
  if (from === to || !isFounding(ledgers, from) || !isFounding(ledgers, to)) return true;
  if (route === 'direct') return !ledgers.clearing.listings.get(from)?.overdraft;
  return route === 'local' && routeOf(ledgers, { ...request, route: undefined }) !== 'local';
}

function isFounding({ network }: Ledgers, account: AccountId): boolean {
  return network.accounts.some(({ id }) => id === account);
}

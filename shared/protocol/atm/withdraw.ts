import { type Handler, read, reply, schedule, transact } from '../../model/effects.ts';
import { limits } from '../../model/limits.ts';
import { defaultAtmTimeoutMs, findAtm } from '../../model/network.ts';
import { type Node, senderTo } from '../../model/node.ts';
import { withdrawalReference } from '../../model/records.ts';
import type { WithdrawalRequest } from '../../model/requests.ts';
import { readSetOfWithdrawals } from '../read-sets.ts';
import { acceptWithdrawal, timeOutWithdrawal } from './at-the-atm.ts';

/** Accepts withdrawals at an ATM. If one is still `asking` the bank, its caller goes on waiting for the decision. */
export function* withdraw(node: Node, requests: readonly WithdrawalRequest[]): Handler {
  const cutOff = isCutOff(node);
  const outcomes = yield* transact('withdraw', readSetOfWithdrawals(node, requests), (books) =>
    requests.map((request) => acceptWithdrawal(books, request, cutOff)),
  );
  const ids = outcomes.flatMap((outcome) =>
    'record' in outcome && !outcome.replayed && outcome.record.status === 'asking' ? [outcome.record.id] : [],
  );
  if (ids.length > 0) yield* schedule({ type: 'time-out', ids }, waitLimitMs(node));
  yield* reply(outcomes);
}

/** Withdrawals that were accepted together time out together, in one transaction. */
export function* timeOut(node: Node, ...ids: string[]): Handler {
  const seen = (yield* read({ withdrawals: ids.map((id) => withdrawalReference({ atm: node.id, id })) })).asking();
  if (seen.length === 0) return;
  // The bank's answer may have committed since the read above, so `timeOutWithdrawal` checks each status again.
  yield* transact('time-out', readSetOfWithdrawals(node, seen), (books) => {
    for (const id of ids) {
      const withdrawal = books.findWithdrawal({ atm: node.id, id });
      if (withdrawal) timeOutWithdrawal(books, withdrawal);
    }
  });
}

/**
 * Whether the ATM should decide withdrawals alone, because the clearing bank has not answered its probes (empty packets
 * that ask for a reply) for as long as a withdrawal's time-out.
 */
export function isCutOff(node: Node): boolean {
  // `silentMs` already counts the whole wait for the latest probe, though that wait is not over. Hence the margin.
  return senderTo(node, node.network.clearing).silentMs >= waitLimitMs(node) + limits.maxProbeAfterMs / 2;
}

export function waitLimitMs(node: Node): number {
  return findAtm(node.network, node.id)?.timeoutMs ?? defaultAtmTimeoutMs;
}

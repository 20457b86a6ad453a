import type { Books } from '../../model/books.ts';
import { type Handler, reply, transact } from '../../model/effects.ts';
import type { RefusalReason } from '../../model/messages.ts';
import type { Node } from '../../model/node.ts';
import type { Listing, Route, Transfer } from '../../model/records.ts';
import type { Outcome, Rejection, TransferRequest } from '../../model/requests.ts';
import { credit, debit, transferMessage, whyCannotPay } from '../apply/debit-and-credit.ts';
import * as holding from '../holding/holding.ts';
import { readSetOfTransfers } from '../read-sets.ts';
import { findCustomer, replay, whyNoNewWork } from '../requests.ts';
import { enqueueOrApply } from './enqueue.ts';

/**
 * Bank C accepts transfers. One local transaction records each transfer and writes its debit and its credit to the
 * outbox, a table of messages that are to be sent. All waiting requests share that transaction (a group commit), and
 * nobody is answered before it commits.
 * Nothing is sent here. Any commit that enqueued a message starts `relay`: see `backgroundTasksAfter`.
 */
export function* submit(node: Node, requests: readonly TransferRequest[]): Handler {
  const outcomes = yield* transact('submit', readSetOfTransfers(node, requests), (books) =>
    requests.map((request) => acceptTransfer(books, request)),
  );
  yield* reply(outcomes);
}

/** A valid transfer request, with its two accounts looked up and its route chosen. */
export interface Plan {
  readonly payer: Listing;
  readonly payee: Listing;
  readonly route: Route;
}

/** At the clearing bank: records a transfer and sends its first messages, all in the caller's one transaction. */
export function acceptTransfer(books: Books, request: TransferRequest): Outcome<Transfer> {
  const plan = planTransfer(books, request);
  if ('rejected' in plan) return plan;

  const earlier = books.findTransfer(request.id);
  if (earlier) return replay(earlier, sameMeaning(earlier, request, plan.route));
  const halted = whyNoNewWork(books, plan.payer.bank) ?? whyNoNewWork(books, plan.payee.bank);
  if (halted) return halted;

  const refusal = refusalOnTheSpot(books, request, plan);
  let debitSeq: number | null = null;
  let creditSeq: number | null = null;
  if (!refusal && plan.route === 'holding') {
    debitSeq = holding.request(books, request);
  } else if (!refusal) {
    debitSeq = enqueueOrApply(books, plan.payer.bank, transferMessage('debit', request), debit);
    creditSeq = enqueueOrApply(books, plan.payee.bank, transferMessage('credit', request), credit);
  }

  const { id, from, to, amount, memo = null } = request;
  const { route, payer, payee } = plan;
  const record = books.recordTransfer({
    id,
    from,
    to,
    amount,
    memo,
    route,
    payerBank: payer.bank,
    payeeBank: payee.bank,
    refusal,
    debitSeq,
    creditSeq,
  });
  return { record, replayed: false };
}

export function planTransfer(books: Books, { from, to, route: asked }: TransferRequest): Plan | Rejection {
  const payer = findCustomer(books, from);
  if ('rejected' in payer) return payer;
  const payee = findCustomer(books, to);
  if ('rejected' in payee) return payee;
  if (from === to) return { rejected: 'same-account', detail: `${from} cannot pay itself.` };
  if (asked === 'direct' && !payer.overdraft) {
    const detail = `${from} has no overdraft, so it cannot pay by the direct route, which does not check funds.`;
    return { rejected: 'route-not-allowed', detail };
  }
  if (payer.bank === books.self && payee.bank === books.self) return { payer, payee, route: 'local' };
  if (asked === 'local') {
    return { rejected: 'route-not-allowed', detail: `The local route is for two accounts at ${books.self}.` };
  }
  return { payer, payee, route: asked ?? (payer.overdraft ? 'direct' : 'holding') };
}

export function sameMeaning(earlier: Transfer, request: TransferRequest, route: Route): boolean {
  return (
    earlier.from === request.from &&
    earlier.to === request.to &&
    earlier.amount === request.amount &&
    earlier.route === route &&
    earlier.memo === (request.memo ?? null)
  );
}

/** The reason to refuse a transfer at once, if the clearing bank can see one without asking another bank. */
export function refusalOnTheSpot(books: Books, { amount }: TransferRequest, plan: Plan): RefusalReason | null {
  const { payer, payee, route } = plan;
  if (payer.closed) return 'payer-closed';
  if (route === 'local' && payee.closed) return 'payee-closed';
  return payer.bank === books.self ? whyCannotPay(books.account(payer.id), amount, route) : null;
}

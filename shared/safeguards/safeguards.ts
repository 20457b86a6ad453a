import type { Books } from '../model/books.ts';
import { read, reply, send, transact } from '../model/effects.ts';
import { queueStart } from '../model/messages.ts';
import type { NodeId } from '../model/network.ts';
import type { Transfer } from '../model/records.ts';
import type { Outcome, TransferRequest } from '../model/requests.ts';
import { answerTo, enqueueReceipt } from '../protocol/apply/apply-and-advance-nq.ts';
import { transferMessage } from '../protocol/apply/debit-and-credit.ts';
import { applyMessage, dispatch } from '../protocol/apply/message-effects.ts';
import { acceptTransfer, planTransfer } from '../protocol/outbox/write-debit-and-credit.ts';
import { type Handlers, productionHandlers } from '../protocol/protocol.ts';
import { readSetOfMessages, readSetOfTransfers } from '../protocol/read-sets.ts';
import { linkHeader } from '../protocol/restore/histories.ts';

// WRONG ON PURPOSE. Each of these takes one safeguard out of the handlers, to show what it is for.

export const safeguards = ['outbox', 'nq', 'resending', 'key'] as const;

export type Safeguard = (typeof safeguards)[number];

type Removal = (handlers: Handlers) => Partial<Handlers>;

/** Hands a direct transfer's messages straight to the broker after the commit. Their receivers take them on trust. */
const noOutbox: Removal = (handlers) => ({
  *submit(node, requests) {
    for (const request of requests) {
      const record = yield* transact('submit', readSetOfTransfers(node, [request]), (books) => {
        const fields = newDirectTransfer(books, request);
        if (!fields?.debitSeq || !fields.creditSeq) return undefined;
        return books.recordTransfer({ ...fields, debitSeq: null, creditSeq: null });
      });
      if (!record) {
        yield* handlers.submit(node, [request]);
        continue;
      }
      yield* reply([{ record, replayed: false }]);
      for (const leg of ['debit', 'credit'] as const) {
        const header = linkHeader(yield* read(), leg === 'debit' ? record.payerBank : record.payeeBank);
        const messages = [{ ...queueStart, message: transferMessage(leg, request) }];
        yield* send({ type: 'range', ...header, after: queueStart, messages });
      }
    }
  },
  *receive(node, range) {
    const [first] = range.messages;
    if (first?.seq !== queueStart.seq) return yield* handlers.receive(node, range);
    yield* transact('apply', readSetOfMessages(node, [first]), (books) => applyMessage(books, first.message));
  },
});

/** Applies a message, and advances NQ in a transaction of its own. */
const nqApart: Removal = () => ({
  *receive(node, range) {
    for (const queued of range.messages) {
      const applied = yield* transact('apply', readSetOfMessages(node, [queued]), (books) => {
        const nq = books.nq(range.from);
        if (queued.seq <= nq) books.countSkip(range.from);
        if (queued.seq === nq + 1) applyMessage(books, queued.message);
        return queued.seq === nq + 1;
      });
      if (!applied) continue;
      yield* transact('apply', {}, (books) => {
        books.advanceNq(range.from, queued);
        enqueueReceipt(books);
      });
    }
    yield* send(answerTo(yield* read(), range));
  },
});

/** A key that was seen before stops nothing: the money moves for every request. */
const noKey: Removal = () => ({
  *submit(node, requests) {
    const accept = (books: Books, request: TransferRequest): Outcome<Transfer> => {
      const outcome = acceptTransfer(books, request);
      if ('rejected' in outcome || !outcome.replayed || outcome.record.refusal) return outcome;
      dispatch(books, outcome.record.payerBank, transferMessage('debit', request));
      dispatch(books, outcome.record.payeeBank, transferMessage('credit', request));
      return { ...outcome, replayed: false };
    };
    const readSet = readSetOfTransfers(node, requests);
    yield* reply(yield* transact('submit', readSet, (books) => requests.map((request) => accept(books, request))));
  },
});

/** Never goes back: what the broker has taken is as good as delivered. */
const noResending: Removal = (handlers) => ({
  answered: (node, answer) => handlers.answered(node, { ...answer, resend: false }),
});

/** The outbox comes last, since it leaves some requests and ranges to the others. */
const removals = { key: noKey, nq: nqApart, resending: noResending, outbox: noOutbox } satisfies Record<
  Safeguard,
  Removal
>;

export function handlersWithout(removed: readonly Safeguard[]): Handlers {
  let handlers = productionHandlers;
  for (const [safeguard, removal] of Object.entries(removals)) {
    if (removed.includes(safeguard as Safeguard)) handlers = { ...handlers, ...removal(handlers) };
  }
  return handlers;
}

/** The row of a new transfer on the direct route. Undefined for a repeat, a refusal or any other route. */
export function newDirectTransfer(books: Books, request: TransferRequest): Omit<Transfer, 'position'> | undefined {
  const plan = planTransfer(books, request);
  if ('rejected' in plan || plan.route !== 'direct' || plan.payer.closed || books.findTransfer(request.id)) {
    return undefined;
  }
  const { id, from, to, amount, memo = null } = request;
  const [payerBank, payeeBank] = [plan.payer.bank, plan.payee.bank];
  // The numbers that the two legs will get, if they are enqueued next.
  const next = (bank: NodeId, ahead: number): number | null =>
    bank === books.self ? null : books.link(bank).head + ahead;
  const [debitSeq, creditSeq] = [next(payerBank, 1), next(payeeBank, payeeBank === payerBank ? 2 : 1)];
  return { id, from, to, amount, memo, route: 'direct', payerBank, payeeBank, refusal: null, debitSeq, creditSeq };
}

import type { Books } from '../model/books.ts';
import type { NodeId } from '../model/network.ts';
import type { StatusAndReason, Transfer } from '../model/records.ts';

/** The status given in answer to the request that created a transfer, and to every repeat of that request. */
export function firstStatusOf({ refusal, route }: Transfer): StatusAndReason {
  if (refusal) return { status: 'refused', reason: refusal };
  return { status: route === 'local' ? 'settled' : 'pending', reason: null };
}

/**
 * Works out a transfer's status from receipts, in which each bank reports how many messages it has processed. A
 * transfer is settled once its debit and credit are both covered, so settling needs no write for each transfer. A
 * settled transfer stays settled, because a bank that rejects a credit says so before it sends the receipt that covers
 * it. The transfer's steps must have been loaded.
 */
export function statusOf(books: Pick<Books, 'link' | 'stepsOf'>, transfer: Transfer): StatusAndReason {
  if (transfer.refusal) return firstStatusOf(transfer);
  const steps = books.stepsOf(transfer.id);
  const posted = (bank: NodeId, seq: number | null): boolean => seq === null || books.link(bank).receipt >= seq;

  const refused = steps.find((step) => step.kind === 'refused');
  if (refused) return { status: 'refused', reason: refused.reason };

  const bounced = steps.find((step) => step.kind === 'bounced');
  if (bounced) {
    const refunded = posted(transfer.payerBank, bounced.seq);
    return refunded ? { status: 'returned', reason: bounced.reason } : { status: 'pending', reason: null };
  }

  const released = steps.find((step) => step.kind === 'released');
  const settled =
    transfer.route === 'holding'
      ? released !== undefined && posted(transfer.payeeBank, released.seq)
      : posted(transfer.payerBank, transfer.debitSeq) && posted(transfer.payeeBank, transfer.creditSeq);
  return { status: settled ? 'settled' : 'pending', reason: null };
}

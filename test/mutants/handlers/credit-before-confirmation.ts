import { transferMessage } from '../../../shared/protocol/apply/debit-and-credit.ts';
import { applyMessage, dispatch } from '../../../shared/protocol/apply/message-effects.ts';
import { acceptTransfer } from '../../../shared/protocol/outbox/write-debit-and-credit.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverApplying, submitterThat } from '../parts.ts';

/** Sends the credit of a holding transfer at once, and no longer when the funds are confirmed. */
export default {
  submit: submitterThat((books, request) => {
    const outcome = acceptTransfer(books, request);
    if ('record' in outcome && !outcome.replayed && outcome.record.route === 'holding' && outcome.record.debitSeq) {
      const seq = dispatch(books, outcome.record.payeeBank, transferMessage('credit', request));
      books.recordStep({ transfer: request.id, kind: 'released', seq, reason: null });
    }
    return outcome;
  }),
  receive: receiverApplying((books, message) => {
    if (message.kind !== 'confirmed') applyMessage(books, message);
    else books.post(books.network.holding.requested, -message.amount, 'confirmed', message.id);
  }),
} satisfies Partial<Handlers>;

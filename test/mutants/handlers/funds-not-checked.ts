import { debit, transferMessage } from '../../../shared/protocol/apply/debit-and-credit.ts';
import { applyMessage, dispatch } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverApplying } from '../parts.ts';

/** The payer's bank confirms a holding transfer without looking at the balance. */
export default {
  receive: receiverApplying((books, message) => {
    if (message.kind !== 'debit-if-funded') return applyMessage(books, message);
    debit(books, message);
    dispatch(books, books.network.clearing, transferMessage('confirmed', message));
  }),
} satisfies Partial<Handlers>;

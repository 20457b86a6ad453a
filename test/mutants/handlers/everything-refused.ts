import { applyMessage, dispatch } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverApplying } from '../parts.ts';

/** The payer's bank plays safe, and refuses every holding transfer. */
export default {
  receive: receiverApplying((books, message) => {
    if (message.kind !== 'debit-if-funded') return applyMessage(books, message);
    dispatch(books, books.network.clearing, { ...message, kind: 'refused', reason: 'insufficient-funds' });
  }),
} satisfies Partial<Handlers>;

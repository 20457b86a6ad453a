import { applyMessage } from '../../../shared/protocol/apply/message-effects.ts';
import { dispense } from '../../../shared/protocol/atm/at-the-atm.ts';
import { detailsOf } from '../../../shared/protocol/atm/at-the-bank.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverApplying } from '../parts.ts';

/** Pays on every approval, even one for a withdrawal that was decided without it. */
export default {
  receive: receiverApplying((books, message) => {
    if (message.kind === 'approved' && message.atm === books.self) dispense(books, detailsOf(message), 'normal');
    else applyMessage(books, message);
  }),
} satisfies Partial<Handlers>;

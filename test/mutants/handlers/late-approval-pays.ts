import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { dispense } from '../../../shared/protocol/rules/atm.ts';
import { applyMessage } from '../../../shared/protocol/rules/messages.ts';
import { detailsOf } from '../../../shared/protocol/rules/withdrawals.ts';
import { receiverApplying } from '../parts.ts';

/** Pays on every approval, even one for a withdrawal that was decided without it. */
export default {
  receive: receiverApplying((books, message) => {
    if (message.kind === 'approved' && message.atm === books.self) dispense(books, detailsOf(message), 'normal');
    else applyMessage(books, message);
  }),
} satisfies Partial<Handlers>;

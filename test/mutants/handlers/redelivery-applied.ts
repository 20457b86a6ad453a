import { applyMessage } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverThat } from '../parts.ts';

/** Trusts the broker to deliver each job once. */
export default {
  receive: receiverThat((books, { from, messages }) => {
    for (const queued of messages) {
      if (queued.seq > books.nq(from) + 1) return;
      applyMessage(books, queued.message);
      if (queued.seq > books.nq(from)) books.advanceNq(from, queued);
    }
  }),
} satisfies Partial<Handlers>;

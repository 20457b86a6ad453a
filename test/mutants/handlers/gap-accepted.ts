import { applyMessage } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverThat } from '../parts.ts';

/** Accepts any number above NQ, and so jumps over a message that is late. */
export default {
  receive: receiverThat((books, { from, messages }) => {
    for (const queued of messages) {
      if (queued.seq <= books.nq(from)) continue;
      applyMessage(books, queued.message);
      books.advanceNq(from, queued);
    }
  }),
} satisfies Partial<Handlers>;

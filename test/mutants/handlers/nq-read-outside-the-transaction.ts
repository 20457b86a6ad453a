import { read } from '../../../shared/model/effects.ts';
import { applyMessage } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverThat } from '../parts.ts';

/** Reads NQ before it takes the lock. That works until there is a second worker. */
export default {
  *receive(node, range) {
    const nq = (yield* read()).nq(range.from);
    const fresh = nq < range.after.seq ? [] : range.messages.filter(({ seq }) => seq > nq);
    yield* receiverThat((books) => {
      for (const queued of fresh) {
        applyMessage(books, queued.message);
        books.advanceNq(range.from, queued);
      }
    })(node, range);
  },
} satisfies Partial<Handlers>;

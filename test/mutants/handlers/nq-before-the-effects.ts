import { read, send, transact } from '../../../shared/model/effects.ts';
import { answerTo, enqueueReceipt } from '../../../shared/protocol/apply/apply-and-advance-nq.ts';
import { applyMessage } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { readSetOfMessages } from '../../../shared/protocol/read-sets.ts';

/** Claims a message by advancing NQ, and applies it in the next transaction. */
export default {
  *receive(node, range) {
    for (const queued of range.messages) {
      const claimed = yield* transact('apply', {}, (books) => {
        const isNext = queued.seq === books.nq(range.from) + 1;
        if (isNext) books.advanceNq(range.from, queued);
        return isNext;
      });
      if (!claimed) continue;
      yield* transact('apply', readSetOfMessages(node, [queued]), (books) => {
        applyMessage(books, queued.message);
        enqueueReceipt(books);
      });
    }
    yield* send(answerTo(yield* read(), range));
  },
} satisfies Partial<Handlers>;

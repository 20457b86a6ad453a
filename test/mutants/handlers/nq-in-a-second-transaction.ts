import { read, send, transact } from '../../../shared/model/effects.ts';
import { answerTo, enqueueReceipt } from '../../../shared/protocol/handlers/receive.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { applyMessage } from '../../../shared/protocol/rules/messages.ts';
import { needsOfMessages } from '../../../shared/protocol/rules/needs.ts';

/** Applies a message, and advances NQ in a transaction of its own. */
export default {
  *receive(node, range) {
    for (const queued of range.messages) {
      const applied = yield* transact('apply', needsOfMessages(node, [queued]), (books) => {
        const isNext = queued.seq === books.nq(range.from) + 1;
        if (isNext) applyMessage(books, queued.message);
        return isNext;
      });
      if (!applied) continue;
      yield* transact('apply', {}, (books) => {
        books.advanceNq(range.from, queued);
        enqueueReceipt(books);
      });
    }
    yield* send(answerTo(yield* read(), range));
  },
} satisfies Partial<Handlers>;

import { send, transact } from '../../../dist/shared/model/effects.js';
import { answerTo, applyInOrder, enqueueReceipt } from '../../../dist/shared/protocol/apply/apply-and-advance-nq.js';
import { applyMessage } from '../../../dist/shared/protocol/apply/message-effects.js';
import { readSetOfMessages } from '../../../dist/shared/protocol/read-sets.js';

// Broken on purpose: it posts a redelivered debit again. With no faults it behaves like the real receiver.
export default {
  *receive(node, range) {
    const answer = yield* transact('apply', readSetOfMessages(node, range.messages), (books) => {
      const nqBefore = books.nq(range.from);
      for (const { seq, message } of range.messages) {
        if (seq <= nqBefore && message.kind === 'debit') applyMessage(books, message);
      }
      applyInOrder(books, range.from, range.messages);
      if (books.nq(range.from) > nqBefore) enqueueReceipt(books);
      return answerTo(books, range);
    });
    yield* send(answer);
  },
};

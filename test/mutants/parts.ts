import type { Books } from '../../shared/model/books.ts';
import { reply, send, transact } from '../../shared/model/effects.ts';
import type { Message } from '../../shared/model/messages.ts';
import type { Range } from '../../shared/model/packets.ts';
import type { Transfer } from '../../shared/model/records.ts';
import type { Outcome, TransferRequest } from '../../shared/model/requests.ts';
import { answerTo, enqueueReceipt } from '../../shared/protocol/apply/apply-and-advance-nq.ts';
import type { Handlers } from '../../shared/protocol/protocol.ts';
import { readSetOfMessages, readSetOfTransfers } from '../../shared/protocol/read-sets.ts';

// What the mutants have in common, so that each file shows only its mistake.

/** The real receiver, with other contents for its one transaction. */
export function receiverThat(process: (books: Books, range: Range) => void): Handlers['receive'] {
  return function* (node, range) {
    const answer = yield* transact('apply', readSetOfMessages(node, range.messages), (books) => {
      const nqBefore = books.nq(range.from);
      process(books, range);
      if (books.nq(range.from) > nqBefore) enqueueReceipt(books);
      return answerTo(books, range);
    });
    yield* send(answer);
  };
}

/** The real receiver, with another meaning for some messages. */
export function receiverApplying(apply: (books: Books, message: Message) => void): Handlers['receive'] {
  return receiverThat((books, { from, messages }) => {
    for (const queued of messages) {
      if (queued.seq !== books.nq(from) + 1) continue;
      apply(books, queued.message);
      books.advanceNq(from, queued);
    }
  });
}

/** The real `submit`, with another rule. */
export function submitterThat(
  accept: (books: Books, request: TransferRequest) => Outcome<Transfer>,
): Handlers['submit'] {
  return function* (node, requests) {
    const readSet = readSetOfTransfers(node, requests);
    yield* reply(yield* transact('submit', readSet, (books) => requests.map((request) => accept(books, request))));
  };
}

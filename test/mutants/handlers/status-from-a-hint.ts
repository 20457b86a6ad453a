import { transact } from '../../../shared/model/effects.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';

/** Takes the receiver's answer for a receipt. The answer can overtake a bounce. */
export default {
  *answered(node, answer) {
    const { from, processed } = answer;
    yield* transact('apply', {}, (books) =>
      books.recordReceipt(from, Math.max(books.link(from).receipt, processed.seq)),
    );
    yield* productionHandlers.answered(node, answer);
  },
} satisfies Partial<Handlers>;

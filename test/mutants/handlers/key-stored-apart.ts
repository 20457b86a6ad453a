import { reply, transact } from '../../../shared/model/effects.ts';
import { transferMessage } from '../../../shared/protocol/apply/debit-and-credit.ts';
import { dispatch } from '../../../shared/protocol/apply/message-effects.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';
import { readSetOfTransfers } from '../../../shared/protocol/read-sets.ts';
import { newDirectTransfer } from '../../../shared/safeguards/safeguards.ts';

/** Moves the money, and stores the key in a second transaction. */
export default {
  *submit(node, requests) {
    for (const request of requests) {
      const readSet = readSetOfTransfers(node, [request]);
      const fields = yield* transact('submit', readSet, (books) => {
        const fields = newDirectTransfer(books, request);
        if (!fields) return undefined;
        dispatch(books, fields.payerBank, transferMessage('debit', request));
        dispatch(books, fields.payeeBank, transferMessage('credit', request));
        return fields;
      });
      if (!fields) {
        yield* productionHandlers.submit(node, [request]);
        continue;
      }
      const record = yield* transact('submit', readSet, (books) => books.recordTransfer(fields));
      yield* reply([{ record, replayed: false }]);
    }
  },
} satisfies Partial<Handlers>;

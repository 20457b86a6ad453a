import { reply, transact } from '../../../shared/model/effects.ts';
import { transferMessage } from '../../../shared/protocol/apply/debit-and-credit.ts';
import { dispatch } from '../../../shared/protocol/apply/message-effects.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';
import { readSetOfTransfers } from '../../../shared/protocol/read-sets.ts';
import { newDirectTransfer } from '../../../shared/safeguards/safeguards.ts';

/** Enqueues the debit in one transaction and the credit in the next. */
export default {
  *submit(node, requests) {
    for (const request of requests) {
      const readSet = readSetOfTransfers(node, [request]);
      const record = yield* transact('submit', readSet, (books) => {
        const fields = newDirectTransfer(books, request);
        if (fields) dispatch(books, fields.payerBank, transferMessage('debit', request));
        return fields && books.recordTransfer(fields);
      });
      if (!record) {
        yield* productionHandlers.submit(node, [request]);
        continue;
      }
      yield* transact('submit', readSet, (books) =>
        dispatch(books, record.payeeBank, transferMessage('credit', request)),
      );
      yield* reply([{ record, replayed: false }]);
    }
  },
} satisfies Partial<Handlers>;

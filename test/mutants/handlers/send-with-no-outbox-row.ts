import { read, reply, send, transact } from '../../../shared/model/effects.ts';
import { queueStart } from '../../../shared/model/messages.ts';
import { applyInOrder } from '../../../shared/protocol/handlers/receive.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';
import { linkHeader } from '../../../shared/protocol/rules/histories.ts';
import { transferMessage } from '../../../shared/protocol/rules/legs.ts';
import { applyMessage, dispatch } from '../../../shared/protocol/rules/messages.ts';
import { needsOfTransfers } from '../../../shared/protocol/rules/needs.ts';
import { receiverThat, recordOf } from '../parts.ts';

/** Hands the credit straight to the broker after the commit. Its receiver takes such a message on trust. */
export default {
  *submit(node, requests) {
    for (const request of requests) {
      const needs = needsOfTransfers(node, [request]);
      const record = yield* transact('submit', needs, (books) => {
        const fields = recordOf(books, request);
        if (!fields?.creditSeq) return undefined;
        dispatch(books, fields.payerBank, transferMessage('debit', request));
        return books.recordTransfer({ ...fields, creditSeq: null });
      });
      if (!record) {
        yield* productionHandlers.submit(node, [request]);
        continue;
      }
      const messages = [{ ...queueStart, message: transferMessage('credit', request) }];
      yield* send({ type: 'range', ...linkHeader(yield* read(), record.payeeBank), after: queueStart, messages });
      yield* reply([{ record, replayed: false }]);
    }
  },
  receive: receiverThat((books, { from, messages }) => {
    if (messages[0]?.seq === 0) applyMessage(books, messages[0].message);
    else applyInOrder(books, from, messages);
  }),
} satisfies Partial<Handlers>;

import { read, transact } from '../../../shared/model/effects.ts';
import { limits } from '../../../shared/model/limits.ts';
import { senderTo } from '../../../shared/model/node.ts';
import { bounce } from '../../../shared/protocol/apply/debit-and-credit.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';

/** Refunds the payer when the payee's bank has been silent for a while. */
export default {
  *probe(node, peer) {
    const { receipt } = (yield* read()).link(peer);
    const { messages } = (yield* read({ outbox: { peer, after: receipt, limit: limits.maxRangeMessages } })).outbox;
    for (const { message } of senderTo(node, peer).inFlight.length > 0 ? messages : []) {
      if (message.kind !== 'credit') continue;
      yield* transact(
        'time-out',
        { steps: [message.id], listings: [message.from], accounts: [message.from] },
        (books) => {
          if (!books.stepsOf(message.id).some(({ kind }) => kind === 'bounced')) bounce(books, message);
        },
      );
    }
    yield* productionHandlers.probe(node, peer);
  },
} satisfies Partial<Handlers>;

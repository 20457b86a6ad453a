import type { NodeId } from '../../../shared/model/network.ts';
import { applyMessage } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverThat } from '../parts.ts';

/** Decides by an NQ that it keeps in a variable. The stored one is only for show. */
export default function boot(): Partial<Handlers> {
  const nqs = new Map<NodeId, number>();
  return {
    receive: receiverThat((books, { from, messages }) => {
      for (const queued of messages) {
        if (queued.seq !== (nqs.get(from) ?? 0) + 1) continue;
        applyMessage(books, queued.message);
        nqs.set(from, queued.seq);
        books.advanceNq(from, queued);
      }
    }),
  };
}

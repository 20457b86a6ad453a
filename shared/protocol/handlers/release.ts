import { type Handler, read, schedule, transact } from '../../model/effects.ts';
import { limits } from '../../model/limits.ts';
import type { Node } from '../../model/node.ts';
import { applyInOrder, messageRules } from './receive.ts';

/** Pays out what waits in A4. The clearing bank's queue to itself has an NQ too, so each is released once. */
export function* release(node: Node, { apply, needs } = messageRules): Handler {
  const { nq, head } = (yield* read()).link(node.id);
  if (nq < head) {
    const { messages } = (yield* read({ outbox: { peer: node.id, after: nq, limit: limits.maxRangeMessages } })).outbox;
    yield* transact('release', needs(node, messages), (books) => applyInOrder(books, node.id, messages, apply));
  }
  // No redelivery will ever trigger this step, and a second worker may have died before taking it.
  yield* schedule({ type: 'release' }, head - nq > limits.maxRangeMessages ? 0 : limits.idleProbeMs);
}

import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, transact } from '../../model/effects.ts';
import { limits } from '../../model/limits.ts';
import type { Node } from '../../model/node.ts';
import { applyInOrder, messageRules } from '../apply/apply-and-advance-nq.ts';
import { isCompared } from '../restore/histories.ts';

/**
 * Pays out the transfers whose money the clearing bank has collected in its holding account (A4). Each is a message in
 * the bank's queue to itself: `head` counts those enqueued and `nq` those processed, so each is paid once.
 */
export function* release(node: Node, { apply, readSet } = messageRules): Handler {
  const seen = yield* read();
  // Pay nothing while this database may have lost commits. `takeUpWork` restarts this task once that is cleared up.
  const mayRelease = (books: Books): boolean => isCompared(books) && !books.haltOf(node.id);
  const { nq, head } = seen.link(node.id);
  const waiting = mayRelease(seen) ? head - nq : 0;
  if (waiting > 0) {
    const { messages } = (yield* read({ outbox: { peer: node.id, after: nq, limit: limits.maxRangeMessages } })).outbox;
    yield* transact('release', readSet(node, messages), (books) => {
      if (mayRelease(books)) applyInOrder(books, node.id, messages, apply);
    });
  }
  // Repeat on a timer, in case another worker enqueued a release and died before it could run this task.
  yield* schedule({ type: 'release' }, waiting > limits.maxRangeMessages ? 0 : limits.idleProbeMs);
}

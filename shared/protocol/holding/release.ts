import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, transact } from '../../model/effects.ts';
import { limits } from '../../model/limits.ts';
import type { Node } from '../../model/node.ts';
import { applyInOrder, messageRules } from '../apply/apply-and-advance-nq.ts';
import { isCompared } from '../restore/histories.ts';

/** Pays out what waits in A4. The clearing bank's queue to itself has an NQ too, so each is released once. */
export function* release(node: Node, { apply, readSet } = messageRules): Handler {
  const seen = yield* read();
  // This task is started again when the comparison or the halt ends.
  const mayRelease = (books: Books): boolean => isCompared(books) && !books.haltOf(node.id);
  const { nq, head } = seen.link(node.id);
  const waiting = mayRelease(seen) ? head - nq : 0;
  if (waiting > 0) {
    const { messages } = (yield* read({ outbox: { peer: node.id, after: nq, limit: limits.maxRangeMessages } })).outbox;
    yield* transact('release', readSet(node, messages), (books) => {
      if (mayRelease(books)) applyInOrder(books, node.id, messages, apply);
    });
  }
  // A timer repeats this task, because no message will trigger it if another worker has died before doing it.
  yield* schedule({ type: 'release' }, waiting > limits.maxRangeMessages ? 0 : limits.idleProbeMs);
}

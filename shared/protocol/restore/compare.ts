import type { Books } from '../../model/books.ts';
import { type Handler, schedule, transact } from '../../model/effects.ts';
import { limits } from '../../model/limits.ts';
import type { Node } from '../../model/node.ts';
import { isCompared } from './histories.ts';

// A database in a new incarnation may have been restored, and only the node's peers can tell. So the node does no new work
// until each of them has said what it has processed, or has had time to. A crash of the node starts no new incarnation.

/** Ends the wait if every peer has been heard in this incarnation, and otherwise limits it. True once it is over. */
export function* compareHistories(node: Node, seen: Books): Handler<boolean> {
  if (isCompared(seen)) return true;
  const { incarnation } = seen.node;
  if ([...node.senders.values()].every(({ agreedInIncarnation }) => agreedInIncarnation === incarnation)) {
    yield* endComparison(node, incarnation);
    return true;
  }
  if (node.waitingInIncarnation !== incarnation) {
    node.waitingInIncarnation = incarnation;
    yield* schedule({ type: 'end-comparison', incarnation }, limits.compareWithinMs);
  }
  return false;
}

export function* endComparison(node: Node, incarnation: string): Handler {
  // If the transaction fails, the next probe must set the timer again.
  node.waitingInIncarnation = undefined;
  const hasEnded = yield* transact('recover', {}, (books) => {
    if (books.node.incarnation !== incarnation || isCompared(books)) return false;
    books.updateNode({ comparedIncarnation: incarnation });
    return true;
  });
  if (hasEnded) yield* takeUpWork(node);
}

/** Asks for the ranges that were passed over during a wait or a halt, and pays out what has stayed in A4. */
export function* takeUpWork({ id, network }: Pick<Node, 'id' | 'network'>): Handler {
  yield* schedule({ type: 'announce' });
  if (id === network.clearing) yield* schedule({ type: 'release' });
}

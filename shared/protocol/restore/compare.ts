import type { Books } from '../../model/books.ts';
import { type Handler, schedule, transact } from '../../model/effects.ts';
import { limits } from '../../model/limits.ts';
import type { Node } from '../../model/node.ts';
import { isCompared } from './histories.ts';

// A database gets a new incarnation (an id for one run of it) whenever it is restarted or restored. Only the node's
// peers can tell whether commits were lost, so the node does no new work until each of them has said which messages it
// has processed, or has had time to. A crash of the node's own process starts no new incarnation.

/** Returns true if the node may work. Ends the wait once every peer has agreed, and until then sets a time limit. */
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
  // Forget the timer first, so that `compareHistories` sets a new one if the transaction below fails.
  node.waitingInIncarnation = undefined;
  const hasEnded = yield* transact('recover', {}, (books) => {
    if (books.node.incarnation !== incarnation || isCompared(books)) return false;
    books.updateNode({ comparedIncarnation: incarnation });
    return true;
  });
  if (hasEnded) yield* takeUpWork(node);
}

/** Resumes work: asks peers to resend the messages ignored meanwhile, and pays out the transfers that were held. */
export function* takeUpWork({ id, network }: Pick<Node, 'id' | 'network'>): Handler {
  yield* schedule({ type: 'announce' });
  if (id === network.clearing) yield* schedule({ type: 'release' });
}

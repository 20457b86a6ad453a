import type { Books } from '../../model/books.ts';
import type { Message } from '../../model/messages.ts';
import type { NodeId } from '../../model/network.ts';

/** Enqueues a message for another node and returns its number. Other nodes send by way of the clearing bank. */
export function enqueueFor(books: Books, to: NodeId, message: Message): number {
  const { clearing } = books.network;
  return books.enqueue(books.self === clearing ? to : clearing, message);
}

/** Enqueues a message and returns its number. If `to` is this node, applies `rule` at once and returns null. */
export function enqueueOrApply<Kind extends Message>(
  books: Books,
  to: NodeId,
  message: Kind,
  rule: (books: Books, message: Kind) => void,
): number | null {
  if (to !== books.self) return enqueueFor(books, to, message);
  rule(books, message);
  return null;
}

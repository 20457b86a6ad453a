import type { Books } from '../../model/books.ts';
import type { Message } from '../../model/messages.ts';
import type { NodeId } from '../../model/network.ts';

/** Enqueues a message on its way to another node, and returns its number. All ways lead through the clearing bank. */
export function enqueueFor(books: Books, to: NodeId, message: Message): number {
  const { clearing } = books.network;
  return books.enqueue(books.self === clearing ? to : clearing, message);
}

/** A message for this very node needs no queue: its rule runs in this transaction, and it has no number. */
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

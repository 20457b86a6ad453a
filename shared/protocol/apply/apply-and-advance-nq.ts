import type { Books } from '../../model/books.ts';
import { type Handler, send, transact } from '../../model/effects.ts';
import type { QueuedMessage } from '../../model/messages.ts';
import type { NodeId } from '../../model/network.ts';
import type { Node } from '../../model/node.ts';
import type { Answer, Range } from '../../model/packets.ts';
import { readSetOfMessages } from '../read-sets.ts';
import { continuesHistory, linkHeader } from '../restore/histories.ts';
import { applyMessage } from './message-effects.ts';

/** How messages are applied, and which rows must be loaded first. The labs put a student's rules here. */
export const messageRules = { apply: applyMessage, readSet: readSetOfMessages };

/**
 * A bank receives a range: some consecutive messages of one queue. It keeps NQ, the number of that queue's messages
 * that it has processed. The messages' effects and the new NQ commit in one transaction, or not at all, so after a
 * crash the bank knows exactly which messages it has applied.
 */
export function* receive(node: Node, range: Range, { apply, readSet } = messageRules): Handler {
  const answer = yield* transact('apply', readSet(node, range.messages), (books) => {
    const nqBefore = books.nq(range.from);
    if (continuesHistory(books, range)) applyInOrder(books, range.from, range.messages, apply);
    if (books.nq(range.from) > nqBefore) enqueueReceipt(books);
    return answerTo(books, range);
  });
  yield* send(answer);
}

/** Skips messages already processed, applies the next, and advances NQ. Those after a gap will be sent again. */
export function applyInOrder(
  books: Books,
  from: NodeId,
  messages: readonly QueuedMessage[],
  apply = applyMessage,
): void {
  for (const queued of messages) {
    const nq = books.nq(from);
    if (queued.seq <= nq) {
      books.countSkip(from);
    } else if (queued.seq === nq + 1) {
      apply(books, queued.message);
      books.advanceNq(from, queued);
    }
  }
}

/**
 * Enqueues a receipt: a message that tells the clearing bank how many of its messages this node has processed. The
 * clearing bank itself sends no receipts, since each would be answered by another, without end.
 */
export function enqueueReceipt(books: Books): void {
  const { clearing } = books.network;
  if (books.self === clearing) return;
  books.enqueue(clearing, { kind: 'receipt', node: books.self, through: books.nq(clearing) });
}

export function answerTo(books: Books, { from, after }: Range): Answer {
  return { type: 'answer', ...linkHeader(books, from), resend: books.nq(from) < after.seq };
}

import { type Handler, read } from '../../model/effects.ts';
import { type Node, senderTo } from '../../model/node.ts';
import type { Answer, Range } from '../../model/packets.ts';
import { contradiction } from '../rules/histories.ts';
import { halt } from './halt.ts';
import { sayHello } from './join.ts';

/** Whether a range or an answer comes from this network, and from the same history as this database. */
export function* admit(node: Node, packet: Range | Answer): Handler<boolean> {
  const { from, processed } = packet;
  // Asks the database and not the sender's memory, since a second worker may have written further.
  const books = yield* read({ outbox: { peer: from, after: processed.seq, limit: 0 } });
  if (packet.identity !== books.node.identity) {
    // Either a left-over job, or this node has not joined the clearing bank that is running now.
    if (from === node.network.clearing) yield* sayHello(books);
    return false;
  }
  const reason = contradiction(books, packet);
  if (reason) halt(node, from, reason);
  return senderTo(node, from).state !== 'halted';
}

import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send } from '../../model/effects.ts';
import { queueStart } from '../../model/messages.ts';
import { type Node, senderTo } from '../../model/node.ts';
import { carriesMessages, type LinkPacket } from '../../model/packets.ts';
import { contradiction, linkHeader } from '../rules/histories.ts';
import { halt, noteHaltedBanks, verdictFor } from './halt.ts';
import { sayHello } from './join.ts';

/** Whether a packet comes from this network, and from the same history as this database. */
export function* admit(node: Node, packet: LinkPacket): Handler<boolean> {
  const { from, processed } = packet;
  // Asks the database and not the sender's memory, since a second worker may have written further.
  const books = yield* read({ outbox: { peer: from, after: processed.seq, limit: 0 } });
  if (packet.identity !== books.node.identity) {
    if (from === node.network.clearing) yield* answerStranger(books, packet);
    return false;
  }

  const sender = senderTo(node, from);
  const peerHasNewLife = sender.peerLife !== null && sender.peerLife !== packet.life;
  sender.peerLife = packet.life;
  const lost = contradiction(books, packet);
  // A job made for another life of this database may come from a future that a restore has undone.
  // A peer that has only just started knows no life yet, and is believed as far as that does no harm.
  const isStale = packet.toLife === null ? lost !== null || carriesMessages(packet) : packet.toLife !== books.node.life;
  if (isStale || peerHasNewLife) {
    yield* send({ type: 'answer', ...linkHeader(books, from), resend: true });
    yield* schedule({ type: 'probe', peer: from });
  }
  if (isStale) return false;

  if (lost) {
    yield* halt(books, from, lost);
    // Two nodes that have both lost commits would tell each other for ever.
    if (packet.type !== 'verdict' || !packet.lost) yield* send(verdictFor(books, packet, lost));
    return false;
  }
  yield* noteHaltedBanks(books, packet);
  return packet.type === 'check' || packet.type === 'verdict' || books.link(from).haltReason === null;
}

/** Either a left-over job, or the clearing bank that is running now is not one that this node has joined. */
function* answerStranger(books: Books, packet: LinkPacket): Handler {
  const { haltReason } = books.link(packet.from);
  if (haltReason === null) yield* sayHello(books);
  else yield* send({ ...verdictFor(books, packet, haltReason), identity: packet.identity, processed: queueStart });
}

import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send } from '../../model/effects.ts';
import { queueStart } from '../../model/messages.ts';
import { type Node, senderTo } from '../../model/node.ts';
import { carriesMessages, type LinkPacket } from '../../model/packets.ts';
import { compareHistories } from './compare.ts';
import { halt, noteHaltedBanks, verdictFor } from './halt.ts';
import { contradiction, isCompared, linkHeader } from './histories.ts';
import { sayHello } from './join.ts';

/**
 * Decides whether a packet may be handled. It must come from this network, and must not show that a database has lost
 * commits, as after a restore from an old backup. If it does show that, the queues to and from its sender are halted
 * (stopped). An incarnation is an id for one run of a database, and changes with each restore or restart.
 */
export function* admit(node: Node, packet: LinkPacket): Handler<boolean> {
  const { from, processed } = packet;
  // Look in the database, not in memory, for the last message that the peer processed: another worker may have sent it.
  const books = yield* read({ outbox: { peer: from, after: processed.seq, limit: 0 } });
  if (packet.identity !== books.node.identity) {
    if (from === node.network.clearing) yield* answerStranger(books, packet);
    return false;
  }

  const sender = senderTo(node, from);
  const peerHasNewIncarnation = sender.peerIncarnation !== null && sender.peerIncarnation !== packet.incarnation;
  sender.peerIncarnation = packet.incarnation;
  const lost = contradiction(books, packet);
  // A job that was made for another incarnation of this database may belong to work that a restore has undone, so it is
  // not applied. A peer that has just started does not know the incarnation yet, and its packets are accepted only if
  // they carry no messages.
  const isStale =
    packet.toIncarnation === null ? !!lost || carriesMessages(packet) : packet.toIncarnation !== books.node.incarnation;
  const awaitsNewPeer = packet.toIncarnation === null && (!isCompared(books) || !!books.haltOf(from));
  if (isStale || peerHasNewIncarnation || awaitsNewPeer) {
    yield* send({ type: 'answer', ...linkHeader(books, from), resend: true });
    yield* schedule({ type: 'probe', peer: from });
  }
  if (isStale) return false;

  if (lost) yield* halt(books, from, lost);
  // A node that learns of its own lost commits tells all its peers, so that no ATM mistakes its silence for a partition
  // and pays out alone.
  const loss = lost ?? books.ownLoss(from);
  // A verdict is a packet that reports whether commits were lost. One report of a loss is normally not answered with
  // another, because two nodes that had both lost commits would then never stop.
  if (loss && (packet.type !== 'verdict' || (lost && !packet.lost))) yield* send(verdictFor(books, packet, loss));
  if (lost) return false;

  if (packet.toIncarnation !== null) sender.agreedInIncarnation = packet.toIncarnation;
  yield* noteHaltedBanks(books, packet);
  const mayApply = yield* compareHistories(node, books);
  if (packet.type === 'verdict') return true;
  if (packet.type === 'check') return !loss;
  if (books.haltOf(from)) return false;
  // Until this node has checked with its peers for lost commits, accept no messages, and accept other packets only if
  // they name this database's incarnation, since only those count towards that check.
  return mayApply || (packet.toIncarnation !== null && !carriesMessages(packet));
}

/**
 * Answers a packet that has another network's identity. It is either a job left over from an earlier network, or comes
 * from a clearing bank that this node has not joined.
 */
function* answerStranger(books: Books, packet: LinkPacket): Handler {
  const known = books.haltOf(packet.from);
  if (!known) yield* sayHello(books);
  else yield* send({ ...verdictFor(books, packet, known), identity: packet.identity, processed: queueStart });
}

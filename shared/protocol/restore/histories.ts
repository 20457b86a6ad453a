import type { Books } from '../../model/books.ts';
import type { Halt } from '../../model/halts.ts';
import { findAtm, type NodeId } from '../../model/network.ts';
import type { LinkHeader, Range } from '../../model/packets.ts';

// A database that is restored from an old backup gives the same queue numbers to different messages. Each message
// carries a token (a random string), so that nodes can notice this. NQ is the number of the last message processed.

/** The fields that every packet between two joined nodes carries, so that the receiver can detect lost commits. */
export function linkHeader(books: Books, to: NodeId): LinkHeader {
  const { nq, token } = books.link(to);
  const { self, network, node } = books;
  return {
    from: self,
    to,
    identity: node.identity ?? '',
    incarnation: node.incarnation,
    toIncarnation: books.peerIncarnation(to),
    processed: { seq: nq, token },
    haltedBanks: findAtm(network, to) && network.banks.filter((bank) => books.link(bank).lostBy === bank),
  };
}

/** Reports lost commits if the peer's last processed message is not in this node's outbox. Load that row first. */
export function contradiction(books: Books, { from, processed }: LinkHeader): Halt | undefined {
  const { after } = books.outbox;
  if (after?.token === processed.token) return undefined;
  const found = after
    ? `${from} has processed a different message ${processed.seq} from the one in the outbox of ${books.self}`
    : `${from} has processed ${processed.seq} messages, but the outbox of ${books.self} holds ${books.link(from).head}`;
  const reason = `${found}. The database of ${books.self} has lost commits, as after a restore from an old backup.`;
  return { reason, lostBy: books.self };
}

/** Whether the node has finished asking its peers about lost commits since its database's last start or restore. */
export function isCompared({ node }: Books): boolean {
  return node.comparedIncarnation === node.incarnation;
}

/** Whether the range may be applied. It may not if its message number NQ differs from the one processed here. */
export function continuesHistory(books: Books, { from, toIncarnation, after, messages }: Range): boolean {
  const { nq, token } = books.link(from);
  // `admit` checked this without a lock. Since then the queues may have been stopped, or the database restored.
  if (books.haltOf(from) || toIncarnation !== books.node.incarnation) return false;
  const atNq = nq === after.seq ? after : messages[nq - after.seq - 1];
  return atNq === undefined || atNq.token === token;
}

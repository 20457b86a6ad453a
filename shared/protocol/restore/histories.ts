import type { Books } from '../../model/books.ts';
import type { Halt } from '../../model/halts.ts';
import { findAtm, type NodeId } from '../../model/network.ts';
import type { LinkHeader, Range } from '../../model/packets.ts';

// A database that is restored from an old backup gives the same queue numbers to different messages. Each message
// carries a random token, so that the receiver can notice this.

/** What every packet of a link says about its sender. */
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

/** How what a peer has processed contradicts this node's outbox, or null. Needs the outbox at the peer's NQ. */
export function contradiction(books: Books, { from, processed }: LinkHeader): Halt | undefined {
  const { after } = books.outbox;
  if (after?.token === processed.token) return undefined;
  const found = after
    ? `${from} has processed a different message ${processed.seq} from the one in the outbox of ${books.self}`
    : `${from} has processed ${processed.seq} messages, but the outbox of ${books.self} holds ${books.link(from).head}`;
  const reason = `${found}. The database of ${books.self} has lost commits, as after a restore from an old backup.`;
  return { reason, lostBy: books.self };
}

/** Whether the node has compared its history with its peers since its database last started or was restored. */
export function isCompared({ node }: Books): boolean {
  return node.comparedIncarnation === node.incarnation;
}

/** False if the range holds another message at NQ than the one that this node processed. */
export function continuesHistory(books: Books, { from, toIncarnation, after, messages }: Range): boolean {
  const { nq, token } = books.link(from);
  // `admit` took no lock, so the link may have halted since, or the database have been put back.
  if (books.haltOf(from) || toIncarnation !== books.node.incarnation) return false;
  const atNq = nq === after.seq ? after : messages[nq - after.seq - 1];
  return atNq === undefined || atNq.token === token;
}

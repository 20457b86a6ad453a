import type { Books } from '../../model/books.ts';
import type { NodeId } from '../../model/network.ts';
import type { LinkHeader, Range } from '../../model/packets.ts';

// A database restored from an old backup reuses queue numbers for other messages. Tokens show it.

/** What every range and answer says about its sender. */
export function linkHeader(books: Books, to: NodeId): LinkHeader {
  const { nq, token } = books.link(to);
  return { from: books.self, to, identity: books.node.identity ?? '', processed: { seq: nq, token } };
}

/** How what a peer has processed contradicts this node's outbox, or null. Needs the outbox at the peer's NQ. */
export function contradiction(books: Books, { from, processed }: LinkHeader): string | null {
  const { after } = books.outbox;
  if (after?.token === processed.token) return null;
  const found = after
    ? `${from} has processed a different message ${processed.seq} from the one in the outbox of ${books.self}`
    : `${from} has processed ${processed.seq} messages, but the outbox of ${books.self} holds ${books.link(from).head}`;
  return `${found}. The database of ${books.self} has lost commits, as after a restore from an old backup.`;
}

/** False if the range holds another message at NQ than the one that this node processed. */
export function continuesHistory(books: Books, { from, after, messages }: Range): boolean {
  const { nq, token } = books.link(from);
  const atNq = nq === after.seq ? after : messages[nq - after.seq - 1];
  return atNq === undefined || atNq.token === token;
}

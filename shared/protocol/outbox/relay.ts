import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send } from '../../model/effects.ts';
import { limits } from '../../model/limits.ts';
import { queueStart } from '../../model/messages.ts';
import { findAtm, type NodeId } from '../../model/network.ts';
import { type Node, senderTo } from '../../model/node.ts';
import type { Answer, Range } from '../../model/packets.ts';
import { compareHistories } from '../restore/compare.ts';
import { linkHeader } from '../restore/histories.ts';
import { sayHello } from '../restore/join.ts';

// The sending end of a queue. It reads messages from the outbox table and sends them in ranges (numbered batches). The
// broker may lose any, so progress is measured only by NQ, the number that the receiver says it has processed.

/**
 * Sends the next range of messages, unless too many are still unanswered. That limit, the window, keeps the broker from
 * filling up while the receiver is down.
 */
export function* relay(node: Node, peer: NodeId): Handler {
  const sender = senderTo(node, peer);
  if (sender.state !== 'streaming' || sender.inFlight.length >= limits.maxRangesInFlight) return;
  const books = yield* read({ outbox: { peer, after: sender.sent, limit: limits.maxRangeMessages } });
  const range = rangeOf(books, peer);
  const last = range.messages.at(-1)?.seq;
  if (last === undefined || books.haltOf(peer)) return;

  yield* send(range);
  sender.sent = last;
  sender.inFlight.push(last);
  if (sender.inFlight.length === 1) yield* schedule({ type: 'probe', peer }, limits.probeAfterMs);
  if (last < books.link(peer).head) yield* schedule({ type: 'relay', peer });
}

/** After a silence, sends a probe: a range with no messages. A receiver that missed earlier ones asks for a resend. */
export function* probe(node: Node, peer: NodeId): Handler {
  const sender = senderTo(node, peer);
  const books = yield* read({ outbox: { peer, after: sender.sent, limit: 0 } });
  if (sender.ownIncarnation !== null && sender.ownIncarnation !== books.node.incarnation) {
    // The database's incarnation changes when it is restarted or restored. A restore may have shortened the outbox, so
    // the sender must ask for the receiver's NQ again, as it does when the process starts.
    sender.state = 'probing';
    yield* schedule({ type: 'recover' });
  }
  sender.ownIncarnation = books.node.incarnation;
  yield* compareHistories(node, books);
  const { haltReason, haltToken } = books.link(peer);
  if (books.node.identity === null) yield* sayHello(books);
  else if (haltReason === null) yield* send(rangeOf(books, peer));
  if (haltToken !== null) yield* send({ type: 'check', ...linkHeader(books, peer), haltToken });

  const waitMs = Math.min(limits.probeAfterMs + sender.silentMs, limits.maxProbeAfterMs);
  sender.silentMs += waitMs;
  sender.resentFrom = null;
  yield* schedule({ type: 'probe', peer }, waitMs);
}

/** Handles the receiver's report of its NQ: stops waiting for messages up to NQ, and resends later ones if asked. */
export function* answered(node: Node, { from: peer, processed, resend }: Answer): Handler {
  const sender = senderTo(node, peer);
  const nq = processed.seq;
  if (sender.state === 'probing' || (resend && sender.resentFrom !== nq)) {
    sender.resentFrom = sender.sent > nq ? nq : null;
    sender.sent = nq;
    sender.inFlight = [];
  } else {
    sender.sent = Math.max(sender.sent, nq);
    sender.inFlight = sender.inFlight.filter((last) => last > nq);
  }
  sender.state = 'streaming';
  sender.silentMs = 0;

  const idleMs = findAtm(node.network, node.id) ? limits.atmIdleProbeMs : limits.idleProbeMs;
  yield* schedule({ type: 'probe', peer }, sender.inFlight.length > 0 ? limits.probeAfterMs : idleMs);
  yield* schedule({ type: 'relay', peer });
}

/** Tells each peer how many of its messages were processed here, so that it resends the rest without a time-out. */
export function* announce(node: Node): Handler {
  const books = yield* read();
  for (const peer of node.senders.keys()) {
    if (books.node.identity !== null) yield* send({ type: 'answer', ...linkHeader(books, peer), resend: true });
    yield* schedule({ type: 'probe', peer });
  }
}

/** Makes a packet of the outbox messages that `books` has loaded. */
export function rangeOf(books: Books, peer: NodeId): Range {
  const { after, messages } = books.outbox;
  return { type: 'range', ...linkHeader(books, peer), after: after ?? queueStart, messages };
}

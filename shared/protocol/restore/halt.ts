import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send, transact } from '../../model/effects.ts';
import type { Halt } from '../../model/halts.ts';
import type { NodeId } from '../../model/network.ts';
import type { CheckPacket, LinkPacket, VerdictPacket } from '../../model/packets.ts';
import type { Link } from '../../model/records.ts';
import { declineOverHalts } from '../atm/at-the-atm.ts';
import { takeUpWork } from './compare.ts';
import { linkHeader } from './histories.ts';

// A link (the two queues between two nodes) halts when one end's database has lost commits that the other has seen.
// Both ends store the halt, so no restart forgets it. Each then keeps sending a "check" packet, which asks whether the
// databases agree again, and resumes once the reply, a "verdict", says that they do.

/** Stores a halt. If the link has one that blames another node, `replaces` decides whether the new one wins. */
export function* halt(seen: Books, peer: NodeId, found: Halt, replaces = (_link: Link) => true): Handler {
  const isNews = (link: Link): boolean => link.lostBy === null || (link.lostBy !== found.lostBy && replaces(link));
  if (!isNews(seen.link(peer))) return;
  yield* transact('halt', { asking: true }, (books) => {
    if (books.node.incarnation !== seen.node.incarnation || !isNews(books.link(peer))) return;
    books.halt(peer, found);
    declineOverHalts(books);
  });
  yield* schedule({ type: 'announce' });
}

/** Replies that the databases agree. `admit` lets a check through only if the outbox holds all the peer processed. */
export function* answerCheck(check: CheckPacket): Handler {
  yield* send(verdictFor(yield* read(), check));
}

export function* hearVerdict({ from, lost, lostBy = from, haltToken, haltedBanks = [] }: VerdictPacket): Handler {
  const seen = yield* read();
  if (lost) return yield* halt(seen, from, { reason: lost, lostBy }, (link) => link.haltToken === haltToken);
  // Packets can arrive out of order. So each halt has a random id, `haltToken`, which checks carry and verdicts repeat.
  // Only a verdict with that id is certain to be newer than the halt, and may lift it.
  const liftsAHalt = (books: Books): boolean => {
    const link = books.link(from);
    const isFewer = haltedBanks.length < books.node.haltedBanks.length;
    return haltToken !== null && haltToken === link.haltToken && (link.haltReason !== null || isFewer);
  };
  if (!liftsAHalt(seen)) return;
  yield* transact('halt', {}, (books) => {
    if (!liftsAHalt(books)) return;
    books.resume(from);
    if (haltedBanks.length > 0) books.awaitVerdict(from);
    books.updateNode({ haltedBanks });
  });
  yield* takeUpWork({ id: seen.self, network: seen.network });
}

export function verdictFor(books: Books, packet: LinkPacket, loss?: Halt): VerdictPacket {
  const haltToken = packet.type === 'check' ? packet.haltToken : null;
  const header = { ...linkHeader(books, packet.from), toIncarnation: packet.incarnation };
  return { type: 'verdict', ...header, lost: loss?.reason ?? null, lostBy: loss?.lostBy, haltToken };
}

/** An ATM reaches a bank only through the clearing bank, whose packets say which banks' links are halted. */
export function* noteHaltedBanks(seen: Books, { from, haltedBanks = [] }: LinkPacket): Handler {
  if (haltedBanks.every((bank) => seen.node.haltedBanks.includes(bank))) return;
  yield* transact('halt', { asking: true }, (books) => {
    books.updateNode({ haltedBanks: [...new Set([...books.node.haltedBanks, ...haltedBanks])] });
    books.awaitVerdict(from);
    declineOverHalts(books);
  });
}

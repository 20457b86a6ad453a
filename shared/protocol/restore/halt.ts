import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send, transact } from '../../model/effects.ts';
import type { Halt } from '../../model/halts.ts';
import type { NodeId } from '../../model/network.ts';
import type { CheckPacket, LinkPacket, VerdictPacket } from '../../model/packets.ts';
import type { Link } from '../../model/records.ts';
import { declineOverHalts } from '../atm/at-the-atm.ts';
import { takeUpWork } from './compare.ts';
import { linkHeader } from './histories.ts';

// A link halts when one end has lost commits that the other has seen. Both ends store that, so no restart forgets it.
// Each then sends checks in place of probes, and resumes once a verdict shows that the histories agree again.

/** `replaces` says whether this news is more recent than a different halt that the link has already. */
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

/** `admit` has found that this node's outbox holds all that the peer has processed. */
export function* answerCheck(check: CheckPacket): Handler {
  yield* send(verdictFor(yield* read(), check));
}

export function* hearVerdict({ from, lost, lostBy = from, haltToken, haltedBanks = [] }: VerdictPacket): Handler {
  const seen = yield* read();
  if (lost) return yield* halt(seen, from, { reason: lost, lostBy }, (link) => link.haltToken === haltToken);
  // Packets can arrive out of order, so a halt is lifted only by a packet that carries that halt's token, and must
  // therefore be newer.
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

import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send, transact } from '../../model/effects.ts';
import type { NodeId } from '../../model/network.ts';
import type { Check, LinkPacket, Verdict } from '../../model/packets.ts';
import { declineOverHalts } from '../rules/atm.ts';
import { linkHeader } from '../rules/histories.ts';

// A link halts when one end has lost commits that the other has seen. Both ends store that, so no restart forgets it.
// Each then sends checks in place of probes, and resumes once a verdict shows that the histories agree again.

export function* halt(seen: Books, peer: NodeId, reason: string): Handler {
  if (seen.link(peer).haltReason !== null) return;
  yield* transact('halt', { asking: true }, (books) => {
    books.halt(peer, reason);
    declineOverHalts(books);
  });
  yield* schedule({ type: 'announce' });
}

/** `admit` has found that this node's outbox holds all that the peer has processed. */
export function* answerCheck(check: Check): Handler {
  yield* send(verdictFor(yield* read(), check, null));
}

export function* hearVerdict({ from, lost, haltToken, haltedBanks = [] }: Verdict): Handler {
  const seen = yield* read();
  if (lost) return yield* halt(seen, from, lost);
  // Any packet may have been overtaken. The token shows that this one is younger than the halts that it lifts.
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
  yield* schedule({ type: 'announce' });
}

export function verdictFor(books: Books, packet: LinkPacket, lost: string | null): Verdict {
  const haltToken = packet.type === 'check' ? packet.haltToken : null;
  return { type: 'verdict', ...linkHeader(books, packet.from), toLife: packet.life, lost, haltToken };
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

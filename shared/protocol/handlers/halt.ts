import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send, transact } from '../../model/effects.ts';
import type { NodeId } from '../../model/network.ts';
import type { Check, LinkPacket, Verdict } from '../../model/packets.ts';
import { linkHeader } from '../rules/histories.ts';

// A link halts when one end has lost commits that the other has seen. Both ends store that, so no restart forgets it.
// Each then sends checks in place of probes, and resumes once a verdict shows that the histories agree again.

export function* halt(seen: Books, peer: NodeId, reason: string): Handler {
  if (seen.link(peer).haltReason !== null) return;
  yield* transact('halt', {}, (books) => books.halt(peer, reason));
  yield* schedule({ type: 'announce' });
}

/** `admit` has found that this node's outbox holds all that the peer has processed. */
export function* answerCheck(check: Check): Handler {
  yield* send(verdictFor(yield* read(), check, null));
}

export function* hearVerdict({ from, lost, haltToken }: Verdict): Handler {
  const seen = yield* read();
  if (lost) return yield* halt(seen, from, lost);
  // The token shows that the verdict is younger than the halt.
  const isAnswered = (books: Books): boolean => books.link(from).haltToken === haltToken;
  if (haltToken === null || !isAnswered(seen)) return;
  yield* transact('halt', {}, (books) => isAnswered(books) && books.resume(from));
  yield* schedule({ type: 'announce' });
}

export function verdictFor(books: Books, packet: LinkPacket, lost: string | null): Verdict {
  const haltToken = packet.type === 'check' ? packet.haltToken : null;
  return { type: 'verdict', ...linkHeader(books, packet.from), toLife: packet.life, lost, haltToken };
}

/** An ATM reaches a bank only through the clearing bank, whose packets say which banks' links are halted. */
export function* noteHaltedBanks(seen: Books, { haltedBanks }: LinkPacket): Handler {
  if (!haltedBanks || String(haltedBanks) === String(seen.node.haltedBanks)) return;
  yield* transact('halt', {}, (books) => books.updateNode({ haltedBanks }));
}

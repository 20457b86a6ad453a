import { nodeRoutes } from '../../../shared/api/routes.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Books } from '../../../shared/model/books.ts';
import { limits } from '../../../shared/model/limits.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import { senderTo } from '../../../shared/model/node.ts';
import type { Listing } from '../../../shared/model/records.ts';
import type { AccountRequest } from '../../../shared/model/requests.ts';
import { Unavailable } from '../../../shared/runtime/unavailable.ts';
import type { RunningNode } from '../running-node.ts';
import { recorded, suggestionFor } from './rejections.ts';

const bankWaitMs = 5_000;
/** The ATMs are given a moment to learn of the change, but one that is cut off must not hold it up. */
const atmWaitMs = 500;

export function addRegisterRoutes(server: Server, node: RunningNode): void {
  server.route({
    ...nodeRoutes.openAccount,
    async handler({ body }, reply) {
      const { id, bank, opening, overdraft, closed } = await carryOut(node, { action: 'open', account: body });
      reply.code(201);
      return { id, bank, balance: formatCents(opening), overdraft, closed };
    },
  });

  server.route({
    ...nodeRoutes.closeAccount,
    async handler({ params }) {
      const { id, bank, overdraft, closed } = await carryOut(node, { action: 'close', id: params.id });
      return { id, bank, overdraft, closed };
    },
  });
}

/** Records the order, then waits until a receipt shows that the account's bank has acted on it. */
async function carryOut(node: RunningNode, request: AccountRequest): Promise<Listing> {
  const [outcome] = await node.register.call([request]);
  if (outcome && 'rejected' in outcome && outcome.rejected === 'unknown-account') {
    throw new ProblemError(404, outcome.rejected, outcome.detail + (await suggestionFor(node, outcome)));
  }
  const { record } = await recorded(node, outcome);
  const ordered = await node.interpreter.read({});
  const caughtUp = (books: Books, peer: NodeId): boolean =>
    peer === books.self || books.link(peer).receipt >= ordered.link(peer).head;

  const books = await node.watchers.until({}, (now) => caughtUp(now, record.bank), bankWaitMs);
  if (!caughtUp(books, record.bank)) {
    throw new Unavailable(`The order is on record, but Bank ${record.bank} has not confirmed it yet. Ask again.`);
  }
  const silent = (atm: NodeId): boolean => senderTo(node.memory, atm).silentMs > limits.probeAfterMs;
  const atmsKnow = (now: Books): boolean => now.network.atms.every(({ id }) => silent(id) || caughtUp(now, id));
  if (!atmsKnow(books)) await node.watchers.until({}, atmsKnow, atmWaitMs);
  return record;
}

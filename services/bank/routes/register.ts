import { nodeRoutes } from '../../../shared/api/routes.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Books } from '../../../shared/model/books.ts';
import { Unavailable } from '../../../shared/model/errors.ts';
import { limits } from '../../../shared/model/limits.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import { senderTo } from '../../../shared/model/node.ts';
import type { Listing } from '../../../shared/model/records.ts';
import type { AccountRequest } from '../../../shared/model/requests.ts';
import type { RunningNode } from '../running-node.ts';
import { recorded, suggestionFor } from './rejections.ts';

const bankWaitMs = 5_000;
/**
 * How long to wait for the ATMs to learn of an opened or closed account. One that is cut off must not delay it more.
 */
const atmWaitMs = 500;
const maxRememberedOrders = 1_000;

/**
 * For each opening or closing that an account's bank has not yet confirmed, the clearing bank's queue positions when it
 * was first asked for.
 */
type Unconfirmed = Map<string, Books>;

export function addRegisterRoutes(server: Server, node: RunningNode): void {
  const unconfirmed: Unconfirmed = new Map();
  server.route({
    ...nodeRoutes.openAccount,
    async handler({ body }, reply) {
      const { id, bank, opening, overdraft, closed } = await carryOut(node, unconfirmed, {
        action: 'open',
        account: body,
      });
      reply.code(201);
      return { id, bank, balance: formatCents(opening), overdraft, closed };
    },
  });

  server.route({
    ...nodeRoutes.closeAccount,
    async handler({ params }) {
      const { id, bank, overdraft, closed } = await carryOut(node, unconfirmed, { action: 'close', id: params.id });
      return { id, bank, overdraft, closed };
    },
  });
}

/** Records the request to open or close an account, then waits until the account's bank reports it processed. */
async function carryOut(node: RunningNode, unconfirmed: Unconfirmed, request: AccountRequest): Promise<Listing> {
  const [outcome] = await node.register.call([request]);
  if (outcome && 'rejected' in outcome && outcome.rejected === 'unknown-account') {
    throw new ProblemError(404, outcome.rejected, outcome.detail + (await suggestionFor(node, outcome)));
  }
  const { record } = await recorded(node, outcome);
  // Wait until the bank has processed (`receipt`) all that was enqueued for it (`head`) at the first request. A repeat
  // keeps that target, because under load the latest `head` might never be reached.
  const order = `${request.action} ${record.id}`;
  const ordered = unconfirmed.get(order) ?? (await node.interpreter.read({}));
  const caughtUp = (books: Books, peer: NodeId): boolean =>
    peer === books.self || books.link(peer).receipt >= ordered.link(peer).head;

  const books = await node.watchers.until({}, (now) => caughtUp(now, record.bank), bankWaitMs);
  if (!caughtUp(books, record.bank)) {
    if (unconfirmed.size >= maxRememberedOrders) unconfirmed.clear();
    unconfirmed.set(order, ordered);
    throw new Unavailable(`The order is on record, but Bank ${record.bank} has not confirmed it yet. Ask again.`);
  }
  unconfirmed.delete(order);
  const silent = (atm: NodeId): boolean => senderTo(node.memory, atm).silentMs > limits.probeAfterMs;
  const atmsKnow = (now: Books): boolean => now.network.atms.every(({ id }) => silent(id) || caughtUp(now, id));
  if (!atmsKnow(books)) await node.watchers.until({}, atmsKnow, atmWaitMs);
  return record;
}

import { type Handler, reply, transact } from '../../model/effects.ts';
import type { Node } from '../../model/node.ts';
import type { TransferRequest } from '../../model/requests.ts';
import { needsOfTransfers } from '../rules/needs.ts';
import { acceptTransfer } from '../rules/transfers.ts';

/**
 * Group commit: all waiting requests share one transaction, and nobody is answered before it commits.
 * Nothing is sent here. Any commit that enqueued a message starts `relay`: see `choresAfter`.
 */
export function* submit(node: Node, requests: readonly TransferRequest[]): Handler {
  const outcomes = yield* transact('submit', needsOfTransfers(node, requests), (books) =>
    requests.map((request) => acceptTransfer(books, request)),
  );
  yield* reply(outcomes);
}

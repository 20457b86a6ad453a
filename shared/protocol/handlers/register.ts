import { type Handler, reply, transact } from '../../model/effects.ts';
import type { Node } from '../../model/node.ts';
import type { AccountRequest } from '../../model/requests.ts';
import { orderClosing, orderOpening } from '../rules/accounts.ts';

/** Opens and closes accounts, at the clearing bank. */
export function* register(_node: Node, requests: readonly AccountRequest[]): Handler {
  const ids = requests.map((request) => (request.action === 'open' ? request.account.id : request.id));
  const outcomes = yield* transact('register', { listings: ids, accounts: ids }, (books) =>
    requests.map((request) =>
      request.action === 'open' ? orderOpening(books, request.account) : orderClosing(books, request.id),
    ),
  );
  yield* reply(outcomes);
}

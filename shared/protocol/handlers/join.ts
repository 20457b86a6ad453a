import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send, transact } from '../../model/effects.ts';
import type { Node } from '../../model/node.ts';
import type { Hello, Welcome } from '../../model/packets.ts';

// Jobs can outlive the network that made them. So a new node trusts only an identity that comes back
// with its own nonce, which no earlier network can have seen.

export function* sayHello(books: Books): Handler {
  yield* send({ type: 'hello', from: books.self, to: books.network.clearing, nonce: books.node.nonce });
}

export function* welcome(node: Node, { from, nonce }: Hello): Handler {
  const { identity } = (yield* read()).node;
  if (identity !== null) yield* send({ type: 'welcome', from: node.id, to: from, nonce, identity });
}

export function* join(node: Node, { from, nonce, identity }: Welcome): Handler {
  const isNews = yield* transact('join', {}, (books) => {
    if (books.node.nonce !== nonce || books.node.identity === identity) return false;
    if (books.node.identity === null) books.updateNode({ identity });
    else books.halt(from, `${node.id} belongs to another network: the database of ${from} has been replaced.`);
    return true;
  });
  if (isNews) yield* schedule({ type: 'announce' });
}

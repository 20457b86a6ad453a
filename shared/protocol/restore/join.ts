import type { Books } from '../../model/books.ts';
import { type Handler, read, schedule, send, transact } from '../../model/effects.ts';
import type { Node } from '../../model/node.ts';
import type { Hello, Welcome } from '../../model/packets.ts';
import { halt } from './halt.ts';

// A new node sends "hello" to the clearing bank, whose "welcome" gives it the network's identity. The broker may still
// hold a welcome from an earlier network, so the node trusts only one that repeats its own random id, the nonce.

export function* sayHello(books: Books): Handler {
  yield* send({ type: 'hello', from: books.self, to: books.network.clearing, nonce: books.node.nonce });
}

export function* welcome(node: Node, { from, nonce }: Hello): Handler {
  const { identity } = (yield* read()).node;
  if (identity !== null) yield* send({ type: 'welcome', from: node.id, to: from, nonce, identity });
}

export function* join(node: Node, { from, nonce, identity }: Welcome): Handler {
  const before = yield* transact('join', {}, (books) => {
    const stored = { ...books.node };
    if (stored.nonce === nonce && stored.identity === null) books.updateNode({ identity });
    return stored;
  });
  if (before.nonce !== nonce || before.identity === identity) return;
  if (before.identity === null) return yield* schedule({ type: 'announce' });
  const reason = `${node.id} belongs to another network: the database of ${from} has been replaced.`;
  yield* halt(yield* read(), from, { reason, lostBy: from });
}

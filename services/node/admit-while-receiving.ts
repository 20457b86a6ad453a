import { type Effect, type Handler, transact } from '../../shared/model/effects.ts';
import { admit } from '../../shared/protocol/handlers/admit.ts';
import { receive } from '../../shared/protocol/handlers/receive.ts';
import type { Handlers } from '../../shared/protocol/protocol.ts';

/**
 * A range's `admit` reads from the transaction that `receive` opens, which saves a round trip to the database.
 * It is as if nothing had happened between the two, which is one of the orders that the explorer tries.
 */
export const admitWhileReceiving: Partial<Handlers> = {
  *admit(node, packet) {
    return packet.type === 'range' || (yield* admit(node, packet));
  },

  *receive(node, range) {
    const [admitting, receiving] = [admit(node, range), receive(node, range)];
    const reading = firstEffect(admitting, 'read');
    const { purpose, needs, decide } = firstEffect(receiving, 'transact');
    const { verdict, result } = yield* transact(purpose, { ...needs, ...reading.needs }, (books) => {
      const verdict = admitting.next(books);
      return { verdict, result: verdict.value === true ? decide(books) : undefined };
    });
    if (verdict.value === true) yield* resume(receiving, receiving.next(result));
    else yield* resume(admitting, verdict);
  },
};

function firstEffect<Type extends Effect['type']>(
  handler: Handler<unknown>,
  type: Type,
): Extract<Effect, { type: Type }> {
  const { done, value } = handler.next();
  if (done || value.type !== type) throw new Error(`The handler was expected to begin with "${type}"`);
  return value as Extract<Effect, { type: Type }>;
}

function* resume(handler: Handler<unknown>, from: IteratorResult<Effect>): Handler {
  for (let step = from; !step.done; ) step = handler.next(yield step.value);
}

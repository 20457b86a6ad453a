import type { Books } from '../../../../shared/model/books.ts';
import type { Handler } from '../../../../shared/model/effects.ts';
import type { Message, QueuedMessage } from '../../../../shared/model/messages.ts';
import type { Node } from '../../../../shared/model/node.ts';
import type { ReadSet } from '../../../../shared/model/store.ts';
import { messageRules } from '../../../../shared/protocol/apply/apply-and-advance-nq.ts';
import { type Handlers, productionHandlers } from '../../../../shared/protocol/protocol.ts';

/** Carries out one message, or returns false to leave it to the production rule. */
export type Rule = (node: Node, books: Books, message: Message) => boolean;

/** Runs a production handler with another decision in its transaction. */
export function* withDecision(handler: Handler, decide: (books: Books) => unknown): Handler {
  for (let step = handler.next(); !step.done; ) {
    const effect = step.value;
    step = handler.next(yield effect.type === 'transact' ? { ...effect, decide } : effect);
  }
}

/** A student may look at either party of a payment, wherever it is. */
function readSetOfStudent(node: Node, messages: readonly QueuedMessage[]): ReadSet {
  const { network } = node;
  const readSet = messageRules.readSet(node, messages);
  const payments = messages.flatMap(({ message }) => ('to' in message ? [message] : []));
  const parties = payments.flatMap(({ from, to }) => [from, to]);
  return {
    ...readSet,
    accounts: [...(readSet.accounts ?? []), ...parties, network.holding.requested, network.holding.confirmed],
    listings: [...(readSet.listings ?? []), ...parties],
    steps: payments.map((payment) => payment.id),
  };
}

/** Labs 6 to 8: queues and NQ work as in production, and the student says what a message does. */
export function ruleHandlers(rule: Rule): Pick<Handlers, 'receive' | 'release'> {
  const rulesAt = (node: Node): typeof messageRules => ({
    apply(books, message) {
      if (!rule(node, books, message)) messageRules.apply(books, message);
    },
    readSet: readSetOfStudent,
  });
  return {
    receive: (node, range) => productionHandlers.receive(node, range, rulesAt(node)),
    release: (node) => productionHandlers.release(node, rulesAt(node)),
  };
}

import type { Books } from '../../../shared/model/books.ts';
import { type Handler, read, schedule, transact } from '../../../shared/model/effects.ts';
import { limits } from '../../../shared/model/limits.ts';
import type { Message, QueuedMessage } from '../../../shared/model/messages.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { Node } from '../../../shared/model/node.ts';
import type { Needs } from '../../../shared/model/store.ts';
import { answerTo, applyInOrder, enqueueReceipt } from '../../../shared/protocol/handlers/receive.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';
import { continuesHistory } from '../../../shared/protocol/rules/histories.ts';
import { needsOfMessages } from '../../../shared/protocol/rules/needs.ts';

/** Carries out one message, or returns false to leave it to the production rule. */
export type Rule = (node: Node, books: Books, message: Message) => boolean;

/** Runs a production handler with another decision in its transaction, and perhaps more rows. */
export function* withDecision(handler: Handler, decide: (books: Books) => unknown, more: Needs = {}): Handler {
  for (let step = handler.next(); !step.done; ) {
    const effect = step.value;
    step = handler.next(
      yield effect.type === 'transact' ? { ...effect, decide, needs: { ...effect.needs, ...more } } : effect,
    );
  }
}

/** A student may look at either party of a payment, wherever it is. */
function partiesOf({ network }: Node, messages: readonly QueuedMessage[], needs: Needs): Needs {
  const payments = messages.flatMap(({ message }) => ('to' in message ? [message] : []));
  const parties = payments.flatMap(({ from, to }) => [from, to]);
  return {
    accounts: [...(needs.accounts ?? []), ...parties, network.holding.requested, network.holding.confirmed],
    listings: [...(needs.listings ?? []), ...parties],
    steps: payments.map((payment) => payment.id),
  };
}

/** Labs 6 to 8: queues and NQ work as in production, and the student says what a message does. */
export function ruleHandlers(rule: Rule): Pick<Handlers, 'receive' | 'release'> {
  function apply(node: Node, books: Books, from: NodeId, messages: readonly QueuedMessage[]): void {
    for (const queued of messages) {
      if (queued.seq === books.nq(from) + 1 && rule(node, books, queued.message)) books.advanceNq(from, queued);
      else applyInOrder(books, from, [queued]);
    }
  }

  const needs = (node: Node, messages: readonly QueuedMessage[]): Needs =>
    partiesOf(node, messages, needsOfMessages(node, messages));

  return {
    receive: (node, range) =>
      withDecision(
        productionHandlers.receive(node, range),
        (books) => {
          const nqBefore = books.nq(range.from);
          if (continuesHistory(books, range)) apply(node, books, range.from, range.messages);
          if (books.nq(range.from) > nqBefore) enqueueReceipt(books);
          return answerTo(books, range);
        },
        needs(node, range.messages),
      ),
    *release(node) {
      const { nq, head } = (yield* read()).link(node.id);
      if (nq < head) {
        const outbox = { peer: node.id, after: nq, limit: limits.maxRangeMessages };
        const { messages } = (yield* read({ outbox })).outbox;
        yield* transact('release', needs(node, messages), (books) => apply(node, books, node.id, messages));
      }
      yield* schedule({ type: 'release' }, nq < head ? 0 : limits.idleProbeMs);
    },
  };
}

import type { Message } from '../model/messages.ts';
import { type Cents, formatCents } from '../model/money.ts';
import { nodesOf, type Queue } from '../model/network.ts';
import { type Findings, magnitude, moreOrLess } from './findings.ts';
import { pages, type Read, read } from './reading.ts';
import type { Sample } from './sample.ts';

/** Money is conserved if `balances + unprocessed = openingTotal`. That must hold at every instant. */
export interface Equation {
  readonly balances: Cents;
  /** The value of the messages that are enqueued but not yet processed. Credits count as plus, and debits as minus. */
  readonly unprocessed: Cents;
  readonly openingTotal: Cents;
}

/** How much the sum of all balances will change once this message, and any that it causes, have been processed. */
function worthOf(message: Message): Cents {
  switch (message.kind) {
    case 'debit':
    case 'debit-if-funded': // The amount leaves the payer's account or, if refused, the holding account.
    case 'refused':
    case 'paid':
      return -message.amount;
    case 'credit':
    case 'bounced':
    case 'refund':
    case 'open':
      return message.amount;
    default:
      return 0n;
  }
}

/** Adds up the money in the unprocessed messages of each queue. Carry out `reads` before calling `check`. */
export class Valuation {
  readonly reads: Read[] = [];
  readonly #sample: Sample;
  readonly #byQueue = new Map<string, Cents>();

  /** With an earlier valuation, only the messages enqueued or processed since are read, not the whole backlog. */
  constructor(sample: Sample, earlier?: Valuation) {
    this.#sample = sample;
    for (const queue of sample.queues) {
      const { name, nq, head } = queue;
      const before = earlier ? earlier.#sample.queue(queue) : undefined;
      if (earlier && before && Math.abs(head - before.head) + Math.abs(nq - before.nq) < Math.abs(head - nq)) {
        this.#byQueue.set(name, earlier.#byQueue.get(name) ?? 0n);
        this.#addSpan(queue, before.head, head);
        this.#addSpan(queue, nq, before.nq);
      } else {
        this.#addSpan(queue, nq, head);
      }
    }
  }

  check(findings: Findings): Equation {
    const { network } = this.#sample;
    const balances = nodesOf(network).reduce((sum, node) => sum + this.#sample.of(node).balanceTotal, 0n);
    const unprocessed = [...this.#byQueue.values()].reduce((sum, value) => sum + value, 0n);
    const { openingTotal } = this.#sample.of(network.clearing);
    const found = balances + unprocessed;
    if (found !== openingTotal) {
      const terms = `Balances of ${formatCents(balances)} and unprocessed messages worth ${formatCents(unprocessed)}`;
      const message = `${terms} come to ${moreOrLess(found, openingTotal)} the opening total of ${formatCents(openingTotal)}.`;
      findings.add({ kind: 'conservation', amount: magnitude(found - openingTotal), message });
    }
    return { balances, unprocessed, openingTotal };
  }

  /**
   * Adds the value of the messages from `start` to `end`. If `end` is before `start`, the value is subtracted: the
   * receiver was sampled later than the sender, and has applied messages that the sender's sample does not hold yet.
   */
  #addSpan({ name, from, to }: Queue, start: number, end: number): void {
    const sign = start < end ? 1n : -1n;
    const readPage = (after: number, through: number): Read =>
      read({
        node: from,
        rows: through - after,
        fetch: (source) => source.outbox(to, after, through),
        take: (messages) => {
          const worth = messages.reduce((sum, { message }) => sum + worthOf(message), 0n);
          this.#byQueue.set(name, (this.#byQueue.get(name) ?? 0n) + sign * worth);
        },
      });
    this.reads.push(...pages(Math.min(start, end), Math.max(start, end), readPage));
  }
}

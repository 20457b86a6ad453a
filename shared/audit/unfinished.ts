import type { Cents } from '../model/money.ts';
import { pages, type Read, read } from './reading.ts';
import type { Sample } from './sample.ts';

/**
 * Finds the pending transfers: those with a message that its bank has not yet reported as processed, and those whose
 * money waits in the holding account. Carry out `reads` before using `amount` and `count`.
 */
export class Unfinished {
  readonly reads: Read[];
  amount: Cents = 0n;
  readonly #ids = new Set<string>();

  constructor({ network, queues }: Sample) {
    const toBanks = queues.filter(({ from, to }) => from === network.clearing && network.banks.includes(to));
    this.reads = toBanks.flatMap(({ from, to, head, receipt, nq }) =>
      pages(to === from ? nq : receipt, head, (after, through) =>
        read({
          node: from,
          rows: through - after,
          fetch: (source) => source.outbox(to, after, through),
          take: (messages) => {
            for (const { message } of messages) {
              if (!('from' in message) || this.#ids.has(message.id)) continue;
              this.#ids.add(message.id);
              this.amount += message.amount;
            }
          },
        }),
      ),
    );
  }

  get count(): number {
    return this.#ids.size;
  }
}

import { randomUUID } from 'node:crypto';
import { Books } from '../../shared/model/books.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { describeHalt } from '../../shared/model/halts.ts';
import { limits } from '../../shared/model/limits.ts';
import type { Message, QueuedMessage } from '../../shared/model/messages.ts';
import type { Network, NodeId } from '../../shared/model/network.ts';
import { type Node, newNode } from '../../shared/model/node.ts';
import type { Link } from '../../shared/model/records.ts';
import type { ReadSet } from '../../shared/model/store.ts';
import type { PostgresStore } from '../../shared/postgres/postgres-store.ts';
import { applyInOrder, enqueueReceipt } from '../../shared/protocol/apply/apply-and-advance-nq.ts';
import { readSetOfMessages } from '../../shared/protocol/read-sets.ts';

// Everything that an ordinary bank does follows from the messages sent to it, and the clearing bank's outbox keeps
// those for ever. So a bank that has lost commits can apply them again, with the same outcomes. The difficulty is that
// its replies must not reach the clearing bank twice. These include receipts, which say how many messages it processed.

type Store = Pick<PostgresStore, 'read' | 'transact'>;

const stepAfter: Partial<Record<Message['kind'], string>> = {
  confirmed: 'released',
  refused: 'refused',
  bounced: 'bounced',
};

/** Brings a stopped bank's restored database up to date. A rebuild can be interrupted and run again. */
export class Rebuild {
  readonly #bank: Node;
  readonly #clearing: Node;
  readonly #storeOf: (node: NodeId) => Store;

  constructor(network: Network, bank: NodeId, storeOf: (node: NodeId) => Store) {
    this.#bank = newNode(network, bank);
    this.#clearing = newNode(network, network.clearing);
    this.#storeOf = storeOf;
  }

  /** Returns how many messages the bank has processed again. */
  async run(): Promise<number> {
    const [bank, clearing] = [this.#bank.id, this.#clearing.id];
    // Check before stopping the bank's queues, so that a refusal changes nothing, and again after, in case they moved.
    await this.#checkLoss((await this.#read(this.#clearing)).link(bank));
    const halted = await this.#haltLink();
    const { nq: nqBefore, head } = await this.#checkLoss(halted);
    const { nq: heard, token, receipt } = halted;

    // Applies messages again. The replies go back into the bank's outbox with the numbers and the token (random id)
    // that the clearing bank has on record, so that it takes them as already processed.
    const write = async (messages: readonly QueuedMessage[], more: (books: Books) => void): Promise<Books> => {
      let books!: Books;
      await this.#storeOf(bank).transact(readSetOfMessages(this.#bank, messages), (rows) => {
        books = new Books(this.#bank, rows, token);
        applyInOrder(books, clearing, messages);
        more(books);
        return books.changes();
      });
      return books;
    };
    const checkRoom = (books: Books): void => {
      if (books.link(clearing).head > heard) throw this.#hasMovedOn();
    };

    let link = { nq: nqBefore, head };
    while (link.nq < receipt) {
      const next = await this.#outbox(bank, link.nq, receipt);
      if (next[0]?.seq !== link.nq + 1) throw new UsageError(`The outbox of ${clearing} lacks message ${link.nq + 1}.`);
      link = (await write(next, checkRoom)).link(clearing);
    }
    const { messages, replies } = await this.#answeredWithoutReceipt(receipt);
    if (link.head + replies > heard) throw this.#hasMovedOn();
    // The other lost replies were receipts. Their contents no longer matter, so new receipts fill their numbers.
    for (let missing = heard - replies - link.head; missing > 0; missing -= limits.maxRangeMessages) {
      await write([], (books) => {
        for (let count = Math.min(missing, limits.maxRangeMessages); count > 0; count--) enqueueReceipt(books);
      });
    }
    if (messages.length > 0) await write(messages, enqueueReceipt);
    return receipt + messages.length - nqBefore;
  }

  /**
   * Stops the queues between the two banks, and returns the clearing bank's counters for them. Replies from the lost
   * commits may still be on their way, and must not change those counters. The two nodes resume by themselves later.
   */
  async #haltLink(): Promise<Link> {
    const bank = this.#bank.id;
    let books!: Books;
    await this.#storeOf(this.#clearing.id).transact({}, (rows) => {
      books = new Books(this.#clearing, rows, randomUUID());
      const reason = `A rebuild of ${bank} has begun, and the two banks have not compared their histories since.`;
      if (books.link(bank).haltReason === null) books.halt(bank, { reason, lostBy: bank });
      return books.changes();
    });
    return books.link(bank);
  }

  /** Refuses the rebuild unless this bank has lost commits and the clearing bank has not. */
  async #checkLoss({ nq: heard, token, receipt }: Link): Promise<{ nq: number; head: number }> {
    const [bank, clearing] = [this.#bank.id, this.#clearing.id];
    const atBank = await this.#read(this.#bank, { outbox: { peer: clearing, after: heard, limit: 0 } });
    const link = atBank.link(clearing);
    const atClearing = await this.#read(this.#clearing, { outbox: { peer: bank, after: link.nq, limit: 0 } });
    const { identity } = atBank.node;
    if (atClearing.outbox.after?.token !== link.token || (identity !== null && identity !== atClearing.node.identity)) {
      const reason = `${clearing} does not hold all that ${bank} has processed, so ${bank} cannot be rebuilt from it.`;
      throw new UsageError(describeHalt(this.#bank.network, { reason, lostBy: clearing }));
    }
    if (atBank.outbox.after?.token === token)
      throw new UsageError(`${bank} has lost nothing that ${clearing} has seen, so it catches up by itself.`);
    if (link.head >= heard || link.nq > receipt) throw this.#hasMovedOn();
    return link;
  }

  /**
   * Finds the messages after number `receipt` whose replies the clearing bank has already processed. That happens when
   * a batch ended after a transaction's replies and before its receipt.
   */
  async #answeredWithoutReceipt(receipt: number): Promise<{ messages: readonly QueuedMessage[]; replies: number }> {
    const clearing = this.#clearing.id;
    const ahead = await this.#outbox(this.#bank.id, receipt);
    const trial = await this.#read(this.#bank, readSetOfMessages(this.#bank, ahead));
    const causes: number[] = [];
    for (const [index, queued] of ahead.entries()) {
      const { head } = trial.link(clearing);
      applyInOrder(trial, clearing, [queued]);
      if (trial.link(clearing).head > head) causes.push(index);
    }
    const made = (trial.changes().enqueued.get(clearing) ?? []).map(({ message }) => message);
    const seen = await this.#traces(made);
    const replies = made.findLastIndex((reply) => seen.has(traceOf(reply))) + 1;
    return { messages: ahead.slice(0, (causes[replies - 1] ?? -1) + 1), replies };
  }

  /** The signs that the clearing bank has processed these replies: a transfer's step, or a message passed on. */
  async #traces(replies: readonly Message[]): Promise<Set<string>> {
    const self = this.#clearing.id;
    const ids = replies.flatMap((reply) => ('to' in reply ? [reply.id] : []));
    const { nq } = (await this.#read(this.#clearing)).link(self);
    const waiting = { peer: self, after: nq, limit: Number.MAX_SAFE_INTEGER - nq };
    const rows = await this.#storeOf(self).read({ steps: ids, outbox: waiting });
    const traces = new Set(rows.steps.map(({ kind, transfer }) => `${kind} ${transfer}`));
    for (const { message } of rows.outbox?.messages ?? []) if ('to' in message) traces.add(`released ${message.id}`);

    const wanted = new Set(replies.map(traceOf));
    for (const atm of new Set(replies.flatMap((reply) => ('atm' in reply ? [reply.atm] : [])))) {
      for (
        let page = await this.#outbox(atm, 0);
        page.length > 0;
        page = await this.#outbox(atm, page.at(-1)?.seq ?? 0)
      ) {
        for (const { message } of page) if (wanted.has(traceOf(message))) traces.add(traceOf(message));
      }
    }
    return traces;
  }

  /** Reads at most one batch of the messages that the clearing bank has enqueued for a peer. */
  async #outbox(peer: NodeId, after: number, through = Number.POSITIVE_INFINITY): Promise<readonly QueuedMessage[]> {
    const limit = Math.min(through - after, limits.maxRangeMessages);
    return (await this.#read(this.#clearing, { outbox: { peer, after, limit } })).outbox.messages;
  }

  async #read(node: Node, readSet: ReadSet = {}): Promise<Books> {
    return new Books(node, await this.#storeOf(node.id).read(readSet));
  }

  #hasMovedOn(): UsageError {
    return new UsageError(
      `${this.#bank.id} has done other work since its backup. Put that backup back, and rebuild again.`,
    );
  }
}

function traceOf(reply: Message): string {
  if ('atm' in reply) return `${reply.kind} ${reply.atm}/${reply.id}`;
  return 'to' in reply ? `${stepAfter[reply.kind]} ${reply.id}` : '';
}

import type { Message } from '../model/messages.ts';
import type { NodeId } from '../model/network.ts';
import type { Advance, Enqueued, Fact, Histories, History } from './history.ts';

/** The transfer or withdrawal that a timeline is about, and how to recognize its rows. */
export interface Subject {
  /** The `reference` of its ledger entries: a transfer's id, or a withdrawal's `ATM/key`. */
  readonly reference: string;
  /** The `id` in its messages. */
  readonly id: string;
  /** The nodes to search. The first is the one that took the request. */
  readonly nodes: readonly NodeId[];
  owns(row: Fact | { readonly type: 'message'; readonly message: Message }): boolean;
}

export interface Sent extends Enqueued {
  readonly from: NodeId;
  processedAt?: number | undefined;
}

/** Everything that one database transaction, at one node, did about the transfer or withdrawal. */
export interface Transaction {
  readonly node: NodeId;
  readonly at: number;
  readonly facts: readonly Fact[];
  readonly processed: readonly Sent[];
  readonly enqueued: readonly Sent[];
}

/** Gives undefined for a failure that means "this database is down", and throws any other. */
export type BlankIfDown = (error: unknown) => undefined;

/**
 * Gathers the rows of one transfer or withdrawal from the nodes, and assumes nothing about what the handlers should
 * have done. Ledger entries are found by their reference. Messages are followed from one node to the next.
 */
export class Trail {
  readonly unreachable = new Set<NodeId>();
  readonly #subject: Subject;
  readonly #facts = new Map<NodeId, Fact[]>();
  readonly #messages: Sent[] = [];
  readonly #toVisit: Set<NodeId>;
  /**
   * Ranges of a sender's queue that still have to be searched, because they may hold the message that caused a
   * transaction.
   */
  readonly #suspects: (Advance & { readonly sender: NodeId })[] = [];
  readonly #explained = new Set<string>();

  constructor(subject: Subject) {
    this.#subject = subject;
    this.#toVisit = new Set(subject.nodes);
  }

  async follow(histories: Histories, blankIfDown: BlankIfDown): Promise<void> {
    // A Set's loop also visits items added meanwhile, so a node is visited again when a message to it is found.
    for (const node of this.#toVisit) {
      this.#toVisit.delete(node);
      if (this.unreachable.has(node)) continue;
      const visited = await histories(node, (history) => this.#visit(node, history)).catch(blankIfDown);
      if (!visited) this.unreachable.add(node);
    }
  }

  get waiting(): Sent[] {
    return this.#messages.filter(({ processedAt }) => processedAt === undefined);
  }

  /**
   * The transactions in order of time, except that none comes before its cause, even if the databases' clocks disagree.
   */
  transactions(): Transaction[] {
    const left = [...this.#facts.keys()]
      .flatMap((node) => this.#transactionsAt(node))
      .sort((one, other) => one.at - other.at);
    const precedes = (one: Transaction, other: Transaction): boolean =>
      one.node === other.node ? one.at < other.at : one.enqueued.some((sent) => other.processed.includes(sent));
    const ordered: Transaction[] = [];
    while (left.length > 0) {
      const next = left.findIndex((candidate) => !left.some((other) => precedes(other, candidate)));
      ordered.push(...left.splice(Math.max(next, 0), 1));
    }
    return ordered;
  }

  async #visit(node: NodeId, history: History): Promise<true> {
    const { reference, id, owns } = this.#subject;
    this.#facts.set(node, (await history.factsAbout(reference)).filter(owns));
    for (const sent of this.waiting) {
      if (sent.peer === node) sent.processedAt = await history.processedAt(sent.from, sent.seq);
    }
    for (const suspect of this.#suspects) {
      if (suspect.sender === node) this.#add(node, await history.enqueuedAmong(id, suspect));
    }
    const times = this.#transactionsAt(node).map(({ at }) => at);
    if (times.length > 0) this.#add(node, await history.enqueuedAround(id, times));

    for (const { at, processed, facts } of this.#transactionsAt(node)) {
      const key = `${node} ${at}`;
      if (processed.length > 0 || this.#explained.has(key)) continue;
      this.#explained.add(key);
      if (facts.some(({ type }) => type === 'accepted') && node === this.#subject.nodes[0]) continue;
      for (const { peer: sender, after, through } of await history.advancesAt(at)) {
        this.#suspects.push({ sender, peer: node, after, through });
        this.#toVisit.add(sender);
      }
    }
    return true;
  }

  #add(from: NodeId, found: readonly Enqueued[]): void {
    for (const enqueued of found) {
      const { peer, seq, message } = enqueued;
      const known = this.#messages.some((sent) => sent.from === from && sent.peer === peer && sent.seq === seq);
      if (known || !this.#subject.owns({ type: 'message', message })) continue;
      this.#messages.push({ ...enqueued, from });
      this.#toVisit.add(peer);
    }
  }

  #transactionsAt(node: NodeId): Transaction[] {
    const facts = this.#facts.get(node) ?? [];
    const enqueued = this.#messages.filter(({ from }) => from === node);
    const processed = this.#messages.filter(({ peer }) => peer === node).sort((one, other) => one.seq - other.seq);
    const times = new Set([
      ...[...facts, ...enqueued].map(({ at }) => at),
      ...processed.flatMap(({ processedAt }) => processedAt ?? []),
    ]);
    return Array.from(times, (at) => ({
      node,
      at,
      facts: facts.filter((fact) => fact.at === at),
      processed: processed.filter(({ processedAt }) => processedAt === at),
      enqueued: enqueued.filter((sent) => sent.at === at),
    }));
  }
}

import type { NodeId } from '../model/network.ts';
import { withdrawalReference } from '../model/records.ts';
import type { Changes, ReadSet, Rows } from '../model/store.ts';
import type { Advance, Enqueued, Fact, History } from './history.ts';

/** The history of a simulated node, in memory. Call `record` for every commit. */
export class MemoryHistory implements History {
  readonly #store: () => { read(readSet: ReadSet): Rows };
  readonly #facts = new Map<string, Fact[]>();
  readonly #enqueued = new Map<string, Enqueued[]>();
  readonly #advances = new Map<NodeId, (Advance & { at: number })[]>();
  #at = 0;

  constructor(store: () => { read(readSet: ReadSet): Rows }) {
    this.#store = store;
  }

  record(changes: Changes, atMs: number): void {
    this.#at = Math.max(this.#at + 1, Math.round(atMs * 1000));
    const at = this.#at;
    for (const { id } of changes.transfers) append(this.#facts, id, { at, type: 'accepted', of: 'transfer' });
    for (const entry of changes.entries) append(this.#facts, entry.reference, { at, type: 'entry', entry });
    for (const step of changes.steps) append(this.#facts, step.transfer, { at, type: 'step', step });
    for (const reference of changes.withdrawals.map(withdrawalReference)) {
      const known = this.#facts.get(reference)?.some(({ type }) => type === 'accepted');
      append(this.#facts, reference, { at, type: known ? 'changed' : 'accepted', of: 'withdrawal' });
    }
    for (const [peer, messages] of changes.enqueued) {
      for (const { seq, message } of messages) {
        if ('id' in message) append(this.#enqueued, message.id, { at, peer, seq, message });
      }
    }
    for (const { peer, nq } of changes.advanced) {
      append(this.#advances, peer, { at, peer, after: this.#advances.get(peer)?.at(-1)?.through ?? 0, through: nq });
    }
  }

  async read(readSet: ReadSet): Promise<Rows> {
    return this.#store().read(readSet);
  }

  async factsAbout(reference: string): Promise<Fact[]> {
    return [...(this.#facts.get(reference) ?? [])];
  }

  async enqueuedAround(id: string): Promise<Enqueued[]> {
    return [...(this.#enqueued.get(id) ?? [])];
  }

  async enqueuedAmong(id: string, { peer, after, through }: Advance): Promise<Enqueued[]> {
    return (await this.enqueuedAround(id)).filter((it) => it.peer === peer && it.seq > after && it.seq <= through);
  }

  async processedAt(peer: NodeId, seq: number): Promise<number | undefined> {
    return this.#advances.get(peer)?.find(({ through }) => through >= seq)?.at;
  }

  async advancesAt(time: number): Promise<Advance[]> {
    return [...this.#advances.values()].flatMap((advances) => advances.filter(({ at }) => at === time));
  }
}

function append<Row>(index: Map<string, Row[]>, key: string, row: NoInfer<Row>): void {
  const rows = index.get(key);
  if (rows) rows.push(row);
  else index.set(key, [row]);
}

import { limits } from '../../model/limits.ts';
import { findAtm } from '../../model/network.ts';
import type { Packet } from '../../model/packets.ts';
import type { Task } from '../../model/tasks.ts';
import type { MemoryStore } from '../memory-store.ts';
import { toPlainJson } from '../plain-json.ts';
import type { Worker } from '../worker.ts';

/** Gives equal texts or rows the same small number, so states compare fast. Rows are immutable, so theirs is cached. */
export class Fingerprints {
  readonly #ofTexts = new Map<string, number>();
  readonly #ofRows = new WeakMap<object, number>();

  ofText(text: string): number {
    let number = this.#ofTexts.get(text);
    if (number === undefined) {
      number = this.#ofTexts.size;
      this.#ofTexts.set(text, number);
    }
    return number;
  }

  ofRow(row: object): number {
    let number = this.#ofRows.get(row);
    if (number === undefined) {
      number = this.ofText(toPlainJson(row));
      this.#ofRows.set(row, number);
    }
    return number;
  }

  ofPacket(packet: Packet): number {
    return this.ofRow(packet);
  }

  ofTask(task: Task): number {
    if (task.type === 'packet') return this.ofPacket(task.packet);
    // A group of requests can still grow while it waits, so its number must not be cached.
    return 'requests' in task ? this.ofText(toPlainJson(task)) : this.ofRow(task);
  }

  ofMemory({ memory }: Worker): number {
    const { id, network, senders, ...added } = memory;
    // Silence longer than this changes no behaviour, so it is capped. Otherwise a worker that never gets an answer
    // would have endlessly many states.
    const longestSilenceMs = (findAtm(network, id)?.timeoutMs ?? 0) + limits.maxProbeAfterMs;
    let text = Object.keys(added).length > 0 ? toPlainJson(added) : '';
    for (const { state, peerIncarnation, sent, inFlight, resentFrom, silentMs } of senders.values()) {
      text += `${state} ${peerIncarnation} ${sent} ${inFlight} ${resentFrom} ${Math.min(silentMs, longestSilenceMs)};`;
    }
    return this.ofText(text);
  }

  /**
   * A number for a database's contents. It ignores what cannot affect behaviour, so that more states count as equal:
   * the count of skipped messages, and the order of the clearing bank's entries, which come from many queues.
   */
  ofStore(store: MemoryStore, isClearing: boolean): number {
    const set = (rows: Iterable<object>): string => String(Array.from(rows, (row) => this.ofRow(row)).sort());
    const entries = store.entries.map(
      ({ account, kind, reference, amount, balance }) => `${account} ${kind} ${reference} ${amount} ${balance < 0n}`,
    );
    const parts = [
      this.ofRow(store.node),
      store.links.map(({ peer, receipt, nq, token, haltReason }) => {
        const messages = store.outbox.get(peer)?.map(({ message }) => this.ofRow(message));
        return `${receipt} ${nq} ${token} ${haltReason} ${messages ?? ''};`;
      }),
      isClearing ? entries.sort() : entries,
      ...[store.accounts, store.listings, store.transfers, store.withdrawals].map((table) => set(table.values())),
      set([...store.steps.values()].flat()),
    ];
    return this.ofText(parts.join('|'));
  }
}

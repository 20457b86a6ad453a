import { setTimeout as sleep } from 'node:timers/promises';
import type { TestNetwork } from '../test-network.ts';
import { type Cure, inject, isArmed } from './inject.ts';
import type { ChaosKind } from './kinds.ts';
import type { Round } from './schedule.ts';

/** Injects rounds of faults into a network, counts them, and times the recovery from each round. */
export class ChaosInjector {
  readonly faults: Partial<Record<ChaosKind, number>> = {};
  /**
   * Recovery times, by the kind of fault. A round with several faults, or one that began before the last had been
   * recovered from, counts as `mixed`.
   */
  readonly recoveriesMs = new Map<ChaosKind | 'mixed', number[]>();
  readonly #network: TestNetwork;
  #recovered = true;

  constructor(network: TestNetwork) {
    this.#network = network;
  }

  /** Injects a round's faults and lifts them again. Only a requested crash that has not happened yet remains. */
  async play({ quietMs, chaosFaults, lastingMs, hurried }: Round): Promise<void> {
    await sleep(quietMs);
    const cures: Cure[] = [];
    // Wipe the broker first, because another fault of the round may take it down, and then it cannot be wiped.
    const wipesFirst = chaosFaults.toSorted(
      (a, b) => Number(b.kind === 'wipe-broker') - Number(a.kind === 'wipe-broker'),
    );
    for (const chaosFault of wipesFirst) {
      if (chaosFault.kind === 'crash-at' && (await isArmed(this.#network, chaosFault))) continue;
      const cure = await inject(this.#network, chaosFault);
      if (cure) cures.push(cure);
      this.faults[chaosFault.kind] = (this.faults[chaosFault.kind] ?? 0) + 1;
    }
    if (cures.length > 0) await sleep(lastingMs);

    const liftedAtMs = performance.now();
    await Promise.all(cures.map((cure) => cure()));
    const [first] = chaosFaults;
    const label = first && chaosFaults.length === 1 && this.#recovered ? first.kind : 'mixed';
    this.#recovered = !hurried;
    if (hurried || !first) return;
    await this.#recovery();
    this.recoveriesMs.set(label, [...(this.recoveriesMs.get(label) ?? []), performance.now() - liftedAtMs]);
  }

  /** Waits until every node is up, and has processed the messages that were enqueued when the databases came back. */
  async #recovery(): Promise<void> {
    let heads: number[] | undefined;
    await this.#network.until('recovery', async () => {
      const { nodes, queues } = await this.#network.state();
      if (!nodes.every(({ database }) => database.up)) return false;
      heads ??= queues.map(({ head }) => head);
      return nodes.every(({ up }) => up) && heads.every((head, index) => (queues[index]?.nq ?? 0) >= head);
    });
  }
}

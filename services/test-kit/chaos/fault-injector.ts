import { setTimeout as sleep } from 'node:timers/promises';
import type { TestNetwork } from '../test-network.ts';
import { type Cure, isArmed, strike } from './inject.ts';
import type { BlowKind } from './kinds.ts';
import type { Round } from './schedule.ts';

/** Plays rounds of faults on a network, and keeps count. */
export class Saboteur {
  readonly faults: Partial<Record<BlowKind, number>> = {};
  /** By kind for a fault that struck a recovered network alone, and else under `mixed`. */
  readonly recoveriesMs = new Map<BlowKind | 'mixed', number[]>();
  readonly #network: TestNetwork;
  #recovered = true;

  constructor(network: TestNetwork) {
    this.#network = network;
  }

  /** Leaves no fault in force, but for a crash point that nothing has reached yet. */
  async play({ calmMs, blows, lastingMs, hurried }: Round): Promise<void> {
    await sleep(calmMs);
    const cures: Cure[] = [];
    // A broker that is down cannot be wiped.
    const wipesFirst = blows.toSorted((a, b) => Number(b.kind === 'wipe-broker') - Number(a.kind === 'wipe-broker'));
    for (const blow of wipesFirst) {
      if (blow.kind === 'crash-at' && (await isArmed(this.#network, blow))) continue;
      const cure = await strike(this.#network, blow);
      if (cure) cures.push(cure);
      this.faults[blow.kind] = (this.faults[blow.kind] ?? 0) + 1;
    }
    if (cures.length > 0) await sleep(lastingMs);

    const liftedAtMs = performance.now();
    await Promise.all(cures.map((cure) => cure()));
    const [first] = blows;
    const label = first && blows.length === 1 && this.#recovered ? first.kind : 'mixed';
    this.#recovered = !hurried;
    if (hurried || !first) return;
    await this.#recovery();
    this.recoveriesMs.set(label, [...(this.recoveriesMs.get(label) ?? []), performance.now() - liftedAtMs]);
  }

  /** Every node is up again, and every queue has got past what it held when its database could first be read. */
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

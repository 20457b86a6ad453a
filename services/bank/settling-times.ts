import type { Link, Transfer, TransferStep } from '../../shared/model/records.ts';
import type { Changes, Rows } from '../../shared/model/store.ts';
import { statusOf } from '../../shared/protocol/status.ts';

const maxFollowed = 1_000;
const bucketSeconds = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300];

interface Followed {
  readonly transfer: Transfer;
  readonly steps: TransferStep[];
  readonly sinceMs: number;
}

/**
 * Measures how long transfers take to settle (to be confirmed by both banks). No table records that time, so this class
 * follows one transfer from each commit in memory, which costs the same however large the commit is.
 */
export class SettlingTimes {
  readonly #followed = new Map<string, Followed>();
  // The metrics library is imported here, and not at the top, so that only the clearing bank spends time loading it.
  readonly #metrics = import('prom-client').then(({ Histogram, Registry }) => {
    const registry = new Registry();
    const help = "From the clearing bank's commit to the last receipt, for one transfer of each commit";
    const settings = { name: 'queuebank_settle_seconds', help, labelNames: ['route'], buckets: bucketSeconds };
    return { registry, histogram: new Histogram({ ...settings, registers: [registry] }) };
  });

  committed(before: Rows, { transfers, steps, links, advanced }: Changes): void {
    const transfer = transfers[Math.floor(Math.random() * transfers.length)];
    if (transfer && !transfer.refusal && transfer.route !== 'local' && this.#followed.size < maxFollowed) {
      this.#followed.set(transfer.id, { transfer, steps: [], sinceMs: performance.now() });
    }
    for (const step of steps) this.#followed.get(step.transfer)?.steps.push(step);
    if (advanced.length === 0) return;

    const linksNow = new Map([...before.links, ...links].map((link) => [link.peer, link]));
    const books = {
      link: (peer: string) => linksNow.get(peer) as Link,
      stepsOf: (id: string) => this.#followed.get(id)?.steps ?? [],
    };
    for (const [id, { transfer, sinceMs }] of this.#followed) {
      const { status } = statusOf(books, transfer);
      if (status !== 'pending') this.#followed.delete(id);
      if (status !== 'settled') continue;
      const seconds = (performance.now() - sinceMs) / 1000;
      void this.#metrics.then(({ histogram }) => histogram.observe({ route: transfer.route }, seconds));
    }
  }

  /** The histogram of settling times, in Prometheus's text format. */
  async text(): Promise<string> {
    return (await this.#metrics).registry.metrics();
  }
}

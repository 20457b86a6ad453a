import type { Measurement, Picture } from '../../../shared/api/live.ts';
import type { ConsoleContext } from '../context.ts';
import { blankIfUnreachable } from '../databases.ts';
import { readTimeline } from '../timeline/timeline.ts';
import { readRecentTransfers } from './recent-transfers.ts';

const stuckAfterMs = 10_000;

/** Takes the charts' measurements. To time settlement, it follows up to two transfers to their last commit. */
export class Meter {
  readonly #context: ConsoleContext;
  readonly #followedSinceMs = new Map<string, number>();
  #last: { readonly atMs: number; readonly transferCount: number } | undefined;
  #sampledCount: number | undefined;
  #settlementMs: number | null = null;
  #sampling = false;

  constructor(context: ConsoleContext) {
    this.#context = context;
  }

  measure({ queues }: Picture, transferCount: number): Measurement {
    const atMs = Date.now();
    const last = this.#last ?? { atMs: 0, transferCount };
    const settlementMs = this.#settlementMs;
    this.#last = { atMs, transferCount };
    this.#settlementMs = null;
    return {
      atMs,
      transfersPerSecond: (1000 * Math.max(0, transferCount - last.transferCount)) / (atMs - last.atMs),
      backlog: queues.reduce((sum, { head, nq }) => sum + Math.max(0, head - nq), 0),
      settlementMs,
    };
  }

  /** What it finds goes into the next measurement. */
  async sampleSettlement(): Promise<void> {
    if (this.#sampling || !this.#last) return;
    this.#sampling = true;
    try {
      await this.#sample(this.#last.transferCount).catch(blankIfUnreachable);
    } finally {
      this.#sampling = false;
    }
  }

  async #sample(transferCount: number): Promise<void> {
    const { control, databases } = this.#context;
    this.#sampledCount ??= transferCount;
    if (transferCount > this.#sampledCount && this.#makeRoom()) {
      this.#sampledCount = transferCount;
      for (const { id } of await readRecentTransfers(this.#context, 1)) this.#followedSinceMs.set(id, Date.now());
    }
    for (const id of this.#followedSinceMs.keys()) {
      const { transfer, steps, unreachable } = await readTimeline(control.definition, databases, id);
      if (transfer.status === 'pending' || unreachable.length > 0) continue;
      const times = steps.map(({ at }) => Date.parse(at));
      this.#settlementMs = Math.max(this.#settlementMs ?? 0, Math.max(...times) - Math.min(...times));
      this.#followedSinceMs.delete(id);
    }
  }

  /** Transfers that are stuck must not hide those that flow. The older one stays, to show how long an outage was. */
  #makeRoom(): boolean {
    const [, [younger, sinceMs] = []] = this.#followedSinceMs;
    if (younger === undefined || sinceMs === undefined) return true;
    return Date.now() - sinceMs > stuckAfterMs && this.#followedSinceMs.delete(younger);
  }
}

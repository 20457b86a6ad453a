import type { Measurement, Picture } from '../../../shared/api/live.ts';
import type { ConsoleContext } from '../context.ts';
import { blankIfUnreachable } from '../databases.ts';
import { readTimeline } from '../timeline/timeline.ts';
import { readRecentTransfers } from './recent-transfers.ts';

/** Takes the charts' measurements. To time settlement, it follows one transfer at a time to its last commit. */
export class Meter {
  readonly #context: ConsoleContext;
  #last: { readonly atMs: number; readonly transferCount: number } | undefined;
  #followed: string | undefined;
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
    this.#sampledCount ??= transferCount;
    if (this.#followed === undefined && transferCount > this.#sampledCount) {
      this.#sampledCount = transferCount;
      this.#followed = (await readRecentTransfers(this.#context, 1))[0]?.id;
    }
    if (this.#followed === undefined) return;
    const { control, databases } = this.#context;
    const { transfer, steps, unreachable } = await readTimeline(control.definition, databases, this.#followed);
    if (transfer.status === 'pending' || unreachable.length > 0) return;
    const times = steps.map(({ at }) => Date.parse(at));
    this.#settlementMs = Math.max(...times) - Math.min(...times);
    this.#followed = undefined;
  }
}

import type { Measurement } from '../api/live.ts';
import { leavesOutcomeUnknown } from '../client/errors.ts';
import { steadyNowMs } from '../client/steady-now.ts';
import type { NetworkEvent } from '../report/events.ts';
import { describeFault } from '../scenario/describe.ts';
import type { LiveClient, NetworkReading } from './live-network.ts';

const stuckAfterMs = 10_000;
/** A slow rate is taken over several seconds, or it could only read 0 or 1. */
const smoothing = { upToPerSecond: 3, seconds: 6 };

/** Takes the charts' measurements. To time settlement, it follows up to two transfers to their last commit. */
export class Meter {
  /** The transfers accepted between the last two measurements. */
  lastSecond = 0;
  readonly #client: LiveClient;
  readonly #followedSinceMs = new Map<string, number>();
  /** Newest first. */
  #counts: readonly { readonly atMs: number; readonly transferCount: number }[] = [];
  #newestTransfer: string | undefined;
  #faults: string[] = [];
  #settlementMs: number | null = null;
  #sampling = false;

  constructor(client: LiveClient) {
    this.#client = client;
  }

  hear(event: NetworkEvent): void {
    if (event.type === 'committed') this.#newestTransfer = event.transfers.at(-1)?.id ?? this.#newestTransfer;
    if (event.type === 'crashed') this.#faults.push(`${event.node} crashed`);
    if (event.type === 'repair') this.#faults.push('repair all');
    // Arming a crash point changes nothing until it fires.
    if (event.type === 'fault' && event.fault.type !== 'crash-at') this.#faults.push(describeFault(event.fault));
  }

  /** Undefined the first time: one count gives no rate. */
  measure({ picture, transferCount }: NetworkReading): Measurement | undefined {
    const atMs = steadyNowMs();
    const last = this.#counts[0];
    this.lastSecond = transferCount - (last?.transferCount ?? transferCount);
    const fast = this.lastSecond > smoothing.upToPerSecond;
    const from = fast ? last : this.#counts.at(-1);
    this.#counts = [{ atMs, transferCount }, ...(fast ? [] : this.#counts)].slice(0, smoothing.seconds);
    if (!from) return undefined;
    const settlementMs = this.#settlementMs;
    this.#settlementMs = null;
    return {
      atMs,
      transfersPerSecond: (1000 * Math.max(0, transferCount - from.transferCount)) / (atMs - from.atMs),
      backlog: picture.queues.reduce((sum, { head, nq }) => sum + Math.max(0, head - nq), 0),
      settlementMs,
      faults: this.#faults.splice(0),
    };
  }

  /** What it finds goes into the next measurement. */
  async sampleSettlement(): Promise<void> {
    if (this.#sampling) return;
    this.#sampling = true;
    try {
      await this.#sample();
    } catch (error) {
      if (!leavesOutcomeUnknown(error)) throw error;
    } finally {
      this.#sampling = false;
    }
  }

  async #sample(): Promise<void> {
    if (this.#newestTransfer !== undefined && this.#makeRoom()) {
      this.#followedSinceMs.set(this.#newestTransfer, steadyNowMs());
      this.#newestTransfer = undefined;
    }
    for (const id of this.#followedSinceMs.keys()) {
      const { transfer, steps, unreachable } = await this.#client.timeline(id);
      if (transfer.status === 'pending' || unreachable.length > 0) continue;
      const times = steps.map(({ at }) => Date.parse(at));
      this.#settlementMs = Math.max(this.#settlementMs ?? 0, Math.max(...times) - Math.min(...times));
      this.#followedSinceMs.delete(id);
    }
  }

  /**
   * Makes room to follow a new transfer. Of two that are stuck, the newer is dropped, and the older is kept to measure
   * the outage.
   */
  #makeRoom(): boolean {
    const [, [younger, sinceMs] = []] = this.#followedSinceMs;
    if (younger === undefined || sinceMs === undefined) return true;
    return steadyNowMs() - sinceMs > stuckAfterMs && this.#followedSinceMs.delete(younger);
  }
}

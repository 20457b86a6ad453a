/** A probe and its answer cost the broker about this many times one publish. */
const publishesPerProbe = 20;
const longestGapMs = 10_000;

/**
 * A sender probes (asks what has arrived) when its peer is silent. A slow broker makes every peer seem silent, and the
 * probes make it slower still. So the gap between probes grows with the time that sending a job takes.
 */
export class ProbeSpacing {
  readonly #probedAtMs = new Map<string, number>();
  #lastPublishMs = 0;
  #gapMs = 0;

  notePublish(tookMs: number): void {
    // Use the quicker of the last two sends, because one slow send may only mean that this process was frozen.
    this.#gapMs = Math.min(publishesPerProbe * Math.min(tookMs, this.#lastPublishMs), longestGapMs);
    this.#lastPublishMs = tookMs;
  }

  /** Whether a probe of this kind, to this peer, may go now. If so, it counts as sent. */
  allows(key: string, nowMs: number): boolean {
    if (nowMs - (this.#probedAtMs.get(key) ?? -longestGapMs) < this.#gapMs) return false;
    this.#probedAtMs.set(key, nowMs);
    return true;
  }
}

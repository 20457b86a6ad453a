/** How long a source that is known to be silent may hold up a caller. */
const secondChanceMs = 250;

/**
 * Remembers that a database or node has let a call time out, so that later calls can fail at once instead of each
 * waiting.
 */
export class Silence {
  readonly #probe: () => Promise<unknown>;
  #silent = false;
  #secondChance: Promise<unknown> | undefined;

  /** `probe` resolves if the source answers, and rejects in bounded time if not. */
  constructor(probe: () => Promise<unknown>) {
    this.#probe = probe;
  }

  notice(): void {
    this.#silent = true;
  }

  /** Whether it is still silent. However many ask, one probe is under way at a time. */
  async lasts(): Promise<boolean> {
    if (!this.#silent) return false;
    this.#secondChance ??= Promise.race([this.#look(), new Promise((over) => setTimeout(over, secondChanceMs))]);
    await this.#secondChance;
    return this.#silent;
  }

  async #look(): Promise<void> {
    this.#silent = await this.#probe().then(
      () => false,
      () => true,
    );
    this.#secondChance = undefined;
  }
}

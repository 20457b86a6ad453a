/** How long a caller waits to see whether a silent database or node has started to answer again. */
const secondChanceMs = 250;

/**
 * Remembers that a database or node has let a call time out, so that later calls can fail at once instead of each
 * waiting.
 */
export class Silence {
  readonly #probe: () => Promise<unknown>;
  #silent = false;
  #secondChance: Promise<unknown> | undefined;

  /** `probe` is a test call. It must resolve if the database or node answers, and reject in bounded time if not. */
  constructor(probe: () => Promise<unknown>) {
    this.#probe = probe;
  }

  notice(): void {
    this.#silent = true;
  }

  /** Whether the database or node is still silent. Concurrent callers share one test call. */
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

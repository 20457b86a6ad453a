/** How long a source that failed last time may hold up everything else. */
const secondChanceMs = 250;

/** The latest value read from a node or database that may be down. Only the first failure costs a whole time-out. */
export class LastKnown<Value> {
  value: Value | undefined;
  #failed = false;
  #reading = false;

  /** Resolves to whether `value` is fresh. `read` resolves to undefined if the source is down. */
  async refresh(read: () => Promise<Value | undefined>): Promise<boolean> {
    if (this.#reading) return false;
    const reading = this.#take(read);
    if (!this.#failed) return reading;
    return Promise.race([reading, new Promise<false>((resolve) => setTimeout(resolve, secondChanceMs, false).unref())]);
  }

  async #take(read: () => Promise<Value | undefined>): Promise<boolean> {
    this.#reading = true;
    try {
      const value = await read();
      this.value = value ?? this.value;
      this.#failed = value === undefined;
      return !this.#failed;
    } finally {
      this.#reading = false;
    }
  }
}

/** Runs work that has the same queue name one piece at a time, in order. Work with different names may overlap. */
export class SerialQueues {
  readonly #tails = new Map<string, Promise<unknown>>();

  run<Result>(serialQueue: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#tails.get(serialQueue) ?? Promise.resolve()).then(work);
    // A failure belongs to its own caller, and must not stop the serial queue.
    this.#tails.set(serialQueue, result.then(ignore, ignore));
    return result;
  }

  /** Resolves when all work given so far has ended. */
  async drained(): Promise<void> {
    await Promise.all(this.#tails.values());
  }
}

function ignore(): void {}

/** Runs the work of each lane one piece at a time, in the order given. */
export class Lanes {
  readonly #tails = new Map<string, Promise<unknown>>();

  run<Result>(lane: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#tails.get(lane) ?? Promise.resolve()).then(work);
    // A failure belongs to its own caller, and must not stop the lane.
    this.#tails.set(lane, result.then(ignore, ignore));
    return result;
  }

  /** Resolves when all work given so far has ended. */
  async drained(): Promise<void> {
    await Promise.all(this.#tails.values());
  }
}

function ignore(): void {}

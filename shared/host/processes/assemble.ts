/** Registers a function that undoes the step just taken, to be run at clean-up. */
export type Defer = (undo: () => unknown) => void;

/**
 * Runs `build`, which starts several things and registers with `defer` how to stop each. `close` stops them in reverse
 * order, once, even if one fails. If `build` throws, they are stopped at once, so nothing is left running.
 */
export async function assemble<Whole>(
  build: (defer: Defer, close: () => Promise<void>) => Promise<Whole>,
): Promise<Whole> {
  const steps: (() => unknown)[] = [];
  let closed: Promise<void> | undefined;

  async function undoAll(): Promise<void> {
    const failures: unknown[] = [];
    for (const undo of steps.toReversed()) {
      try {
        await undo();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
  const close = (): Promise<void> => {
    closed ??= undoAll();
    return closed;
  };

  try {
    return await build((undo) => steps.push(undo), close);
  } catch (error) {
    await close().catch(() => {});
    throw error;
  }
}

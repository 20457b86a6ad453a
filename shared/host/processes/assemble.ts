/** Names what undoes the step just taken. */
export type Defer = (undo: () => unknown) => void;

/**
 * Runs `build`, which starts several things. `close` undoes them, once, last first, and goes on past a step that fails.
 * If `build` throws, that is done at once, so a failure leaves nothing running.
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

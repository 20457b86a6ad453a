/** In `slow` motion messages linger in their outbox and on their way. In `step` each waits to be let through. */
export const paces = ['normal', 'slow', 'step'] as const;

export type Pace = (typeof paces)[number];

/**
 * In slow motion, how long messages wait in an outbox, and money in A4. It is longer than `travelMs`,
 * so a range on its way has been answered before its sender could send it again.
 */
export const lingerMs = 1_100;

/** In slow motion and single steps, how long a range takes to arrive. */
export const travelMs = 900;

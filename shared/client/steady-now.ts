/**
 * For measuring how long something takes. It is like `Date.now()`, but does not jump when the clock is set or a laptop
 * wakes, so no wait is cut short or goes on for hours.
 */
export function steadyNowMs(): number {
  return performance.timeOrigin + performance.now();
}

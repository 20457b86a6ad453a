/** How often a run may leave the fault-free path, in each way. */
export interface Bounds {
  /** A worker dies, before or after any effect, and starts again. */
  readonly crashes: number;
  /** A packet is lost, repeated later or overtaken, or the broker is wiped. */
  readonly misdeliveries: number;
  /** A read or a transaction fails, or commits without the worker learning so. */
  readonly databaseFaults: number;
  /** A probe or a time-out fires although packets are on their way, or ahead of a shorter timer. */
  readonly earlyTimers: number;
  /** A handler is suspended before an effect, while anything else happens, for any length of time. */
  readonly preemptions: number;
  /** All of the above together. */
  readonly faults: number;
}

export type Allowance = Exclude<keyof Bounds, 'faults'>;
export type Spent = Readonly<Record<Allowance, number>>;

export const defaultMaxStates = 2_000_000;

export const allowances = ['crashes', 'misdeliveries', 'databaseFaults', 'earlyTimers', 'preemptions'] as const;

export const nothingSpent: Spent = { crashes: 0, misdeliveries: 0, databaseFaults: 0, earlyTimers: 0, preemptions: 0 };

/** What is not named is not allowed. The total is the sum, unless it is given. */
export function completeBounds(given: { readonly [Name in keyof Bounds]?: number | undefined }): Bounds {
  const each = Object.fromEntries(allowances.map((name) => [name, given[name] ?? 0])) as Spent;
  const sum = allowances.reduce((total, name) => total + each[name], 0);
  return { ...each, faults: Math.min(given.faults ?? sum, sum) };
}

/**
 * Whether `one` used no more faults of any kind than `other`. A state that was reached that way has already been
 * explored at least as far.
 */
export function isNoMore(one: Spent, other: Spent): boolean {
  return one === other || allowances.every((name) => one[name] <= other[name]);
}

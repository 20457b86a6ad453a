/** How many faults of each kind the explorer, which tries every order of events, may put into one run. */
export interface Bounds {
  /** A node's process dies, before or after any step of I/O, and starts again. */
  readonly crashes: number;
  /** A packet is lost, repeated later or overtaken, or the broker is wiped. */
  readonly misdeliveries: number;
  /** A read or a transaction fails, or commits without the worker learning so. */
  readonly databaseFaults: number;
  /** A timer, such as an ATM's time-out, fires although packets are on their way, or ahead of a shorter timer. */
  readonly earlyTimers: number;
  /** A handler is paused before a step of I/O, for any length of time, while other things happen. */
  readonly preemptions: number;
  /** The most faults in one run, of all the kinds above together. */
  readonly faults: number;
}

export type Allowance = Exclude<keyof Bounds, 'faults'>;
export type Spent = Readonly<Record<Allowance, number>>;

export const defaultMaxStates = 2_000_000;

export const allowances = ['crashes', 'misdeliveries', 'databaseFaults', 'earlyTimers', 'preemptions'] as const;

export const nothingSpent: Spent = { crashes: 0, misdeliveries: 0, databaseFaults: 0, earlyTimers: 0, preemptions: 0 };

/** Fills in the missing bounds: 0 for each kind of fault, and the sum of them all for the total. */
export function completeBounds(given: { readonly [Name in keyof Bounds]?: number | undefined }): Bounds {
  const each = Object.fromEntries(allowances.map((name) => [name, given[name] ?? 0])) as Spent;
  const sum = allowances.reduce((total, name) => total + each[name], 0);
  return { ...each, faults: Math.min(given.faults ?? sum, sum) };
}

/**
 * Whether `one` used no more faults of any kind than `other`. A state that was reached with fewer faults has more left
 * to try, so reaching it again with `other` can show nothing new.
 */
export function isNoMore(one: Spent, other: Spent): boolean {
  return one === other || allowances.every((name) => one[name] <= other[name]);
}

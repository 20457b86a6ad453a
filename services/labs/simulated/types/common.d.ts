// Types for your editor. The grader reads only solution.ts.

/** What you log is shown under a failing trace, and in the terminal of `queuebank up --lab`. */
declare const console: { log(...values: unknown[]): void };

declare module 'queuebank/lab' {
  /** Money is whole cents. Ten dollars is `10_00n`. */
  export type Cents = bigint;

  /**
   * A generator that yields effects, each with `yield*`. The process may die between any two of them,
   * or in the middle of one. It is then never resumed: no `catch` or `finally` runs.
   */
  export type Handler<Result = void> = Generator<unknown, Result, unknown>;

  export interface Payment {
    /** The transfer's id, which is also the idempotency key of its request. */
    readonly id: string;
    readonly from: string;
    readonly to: string;
    readonly amount: Cents;
  }

  export interface Account {
    readonly id: string;
    readonly balance: Cents;
    /** Whether the balance may go below zero. */
    readonly overdraft: boolean;
    readonly closed: boolean;
  }
}

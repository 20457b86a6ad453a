declare module 'queuebank/lab' {
  /** The number of the last message in the outbox, or 0. Messages are numbered from 1 and never removed. */
  export function readHead(): Handler<number>;

  /** Hands messages `first` to `last` to the broker as one job. This never fails, and promises nothing. */
  export function send(first: number, last: number): Handler;

  /** Sends a job with no messages. If it arrives, the receiver answers it like any other. */
  export function probe(): Handler;

  /** Calls `onTimer` once, after 50 to 5000 ms. There is one timer: setting it replaces it. A crash loses it. */
  export function setTimer(afterMs: number): Handler;
}

declare module 'queuebank/lab' {
  /** Hands a message to a perfect broker, which delivers it exactly once. This is no part of any transaction. */
  export function publish(bank: string, leg: Leg): Handler;
}

declare module 'queuebank/lab' {
  export interface Message {
    /** Its number in the queue: 1, 2, 3 and so on. A copy has the same number. */
    readonly seq: number;
    readonly kind: 'debit' | 'credit';
    /** The transfer's id. */
    readonly id: string;
    readonly account: string;
    /** Positive, for a debit too. */
    readonly amount: Cents;
  }

  export interface ReadOnlyBooks {
    /** How many messages of the queue this bank has processed. It starts at 0. */
    nq(): number;
  }

  export interface Books extends ReadOnlyBooks {
    /** The sender never resends what NQ covers, and keeps resending the rest. */
    setNq(nq: number): void;
    /** Adds a signed amount to a balance, and writes the entry for it. */
    post(account: string, amount: Cents): void;
  }
}

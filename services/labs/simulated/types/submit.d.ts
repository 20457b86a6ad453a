declare module 'queuebank/lab' {
  export interface Request extends Payment {
    /** The bank that holds `from`. */
    readonly payerBank: string;
    /** The bank that holds `to`. */
    readonly payeeBank: string;
  }

  export interface Leg extends Payment {
    readonly kind: 'debit' | 'credit';
  }

  export interface ReadOnlyBooks {
    /** The transfer that is on record under this request's key, if there is one. */
    findTransfer(id: string): Payment | undefined;
  }

  export interface Books extends ReadOnlyBooks {
    /** Puts the transfer on record under its key. A key that is there already keeps its first transfer. */
    recordTransfer(request: Request): void;
    /** Appends to the outbox for a bank. Once committed, the message takes effect there exactly once. */
    enqueue(bank: string, leg: Leg): void;
  }

  /**
   * - `accepted`: the transfer is new, and will happen.
   * - `replayed`: this same request was accepted before. Nothing new will happen.
   * - `key-reused`: the key belongs to a different transfer. Nothing will happen.
   */
  export type Answer = 'accepted' | 'replayed' | 'key-reused';

  /** Answers the caller. Every request needs exactly one answer, unless the database has failed. */
  export function reply(answer: Answer): Handler;
}

declare module 'queuebank/lab' {
  /** One bank's database, inside the transaction that also advances its NQ. */
  export interface Books {
    /** The name of the clearing bank. */
    readonly clearing: string;
    /** One of the payment's accounts, or a holding account, if this bank holds it. */
    account(id: string): Account;
    /** The bank that holds `from` or `to`. Only the clearing bank knows. */
    bankOf(account: string): string;
    /** Adds a signed amount to a balance at this bank, and writes the entry for it. */
    post(account: string, amount: Cents): void;
    /** Appends to the outbox. The message takes effect exactly once, in order, in a later transaction. */
    enqueue(bank: string, message: Payment & { readonly kind: MessageKind }): void;
  }
}

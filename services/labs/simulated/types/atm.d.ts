declare module 'queuebank/lab' {
  export interface Withdrawal {
    readonly id: string;
    readonly account: string;
    readonly amount: Cents;
  }

  export interface PaidWithdrawal extends Withdrawal {
    /** The bank approved this withdrawal earlier, and took the amount from the account then. */
    readonly debited: boolean;
  }

  export interface PostedWithdrawal extends Withdrawal {
    readonly status: 'dispensed' | 'declined';
    /** `partition` if your `onPartition` decided it. */
    readonly mode: 'normal' | 'partition';
  }

  /** What an ATM knows of an account. It does not know the balance. */
  export interface Listing {
    readonly overdraft: boolean;
    readonly closed: boolean;
    /** Yours to keep, with `setPaidOffline`. It starts at 0. */
    readonly paidOffline: Cents;
  }

  /** The ATM's database, inside one transaction. */
  export interface AtmBooks {
    readonly offlineLimit: Cents;
    listing(account: string): Listing;
    setPaidOffline(account: string, total: Cents): void;
  }

  /** The bank's database, inside one transaction. */
  export interface BankBooks {
    readonly penalty: Cents;
    /** The id of the account where this bank collects penalties. */
    readonly incomeAccount: string;
    account(id: string): Account;
    /** Adds a signed amount to a balance, and writes the entry for it. */
    post(account: string, amount: Cents, kind: 'withdrawal' | 'penalty'): void;
  }
}

declare module 'queuebank/lab' {
  /**
   * One local transaction. It holds the bank's lock while `decide` runs, so no other worker can write.
   * Everything that `decide` writes commits together, or not at all. Gives what `decide` returned.
   * If `decide` throws, nothing is written, and this throws the same. It also throws if the database fails,
   * and then the transaction may or may not have committed.
   */
  export function transact<Result>(decide: (books: Books) => Result): Handler<Result>;

  /** Looks at what is committed, with no lock. It may be out of date by your next effect. */
  export function read<Result>(look: (books: ReadOnlyBooks) => Result): Handler<Result>;
}

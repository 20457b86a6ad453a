name: Bank A dies between its commit and its answer
steps:
  - fault: { type: crash-at, node: A, point: "apply:after-commit" }
    say: Bank A will be killed at the worst moment, after it commits a debit and before it tells anyone.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: A1 sends $10 to A2. The debit and the credit enter Bank C's outbox.
  - until: { minSkipped: { Q1: 1 } }
    say: Bank A commits the debit with its new NQ, and dies. The broker delivers the debit again, and NQ shows that it is done.
  - settle:
    say: Bank A has skipped the repeat. Its receipt was in the same commit, so that survived too.
  - expect:
      balances: { A1: 90, A2: 110 }
      nq: { Q1: 1, Q2: 1 }
      minSkipped: { Q1: 1 }
      status: { t1: settled }
      restarts: { A: 1 }
    say: The debit arrived twice and was applied once.

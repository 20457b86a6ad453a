name: Bank A dies in the middle of a debit
steps:
  - fault: { type: crash-at, node: A, point: "apply:before-commit" }
    say: Bank A will be killed after it writes the debit and the new NQ, before it commits.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: Bank A takes the debit from Q1 and dies. The balance and NQ roll back together.
  - settle:
    say: The message arrives again. NQ is still 0, so the restarted Bank A applies it.
  - expect:
      balances: { A1: 90, A2: 110 }
      nq: { Q1: 1, Q2: 1 }
      status: { t1: settled }
      restarts: { A: 1 }
    say: The debit was tried twice and committed once.

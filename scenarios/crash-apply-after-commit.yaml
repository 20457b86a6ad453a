name: Bank A dies between its commit and its answer
steps:
  - fault: { type: crash-at, node: A, point: "apply:after-commit" }
    say: Bank A will be killed after it commits the debit, before it tells the broker.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: Bank A debits A1, advances NQ to 1 and dies. To the broker, the job is unfinished.
  - settle:
    say: The broker delivers message 1 again. NQ already covers it, so Bank A skips it.
  - expect:
      balances: { A1: 90, A2: 110 }
      nq: { Q1: 1, Q2: 1 }
      minSkipped: { Q1: 1 }
      status: { t1: settled }
      restarts: { A: 1 }
    say: One debit and one skip.

name: Bank C dies while it takes money out of A4
steps:
  - fault: { type: crash-at, node: C, point: "release:before-commit" }
    say: Bank C will be killed inside the transaction that empties A4 and enqueues the credit.
  - transfer: { id: t1, from: A1, to: A2, amount: 10, route: holding }
    say: Bank A confirms the funds and the money reaches A4. The release rolls back.
  - settle:
    say: No message will prompt that step again, so Bank C sweeps A4 when it starts.
  - expect:
      balances: { A1: 90, A2: 110, A3: 0, A4: 0 }
      nq: { Q1: 1, Q2: 1 }
      status: { t1: settled }
      restarts: { C: 1 }
    say: Nothing is stranded in a holding account.

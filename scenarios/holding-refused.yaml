name: Without the funds, the payee never sees the money
steps:
  - transfer: { id: t1, from: A1, to: A2, amount: 150, route: holding }
    say: Bank C cannot see that A1 holds only 100, so it notes 150 in A3 and asks Bank A.
  - settle:
    say: Bank A advances its NQ, takes nothing and refuses. Bank C clears A3.
  - expect: { balances: { A1: 100, A2: 100, A3: 0, A4: 0 }, nq: { Q1: 1, Q2: 0 }, status: { t1: refused } }
    say: No credit was ever enqueued, so there is nothing to take back.

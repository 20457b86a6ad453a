name: Bank C dies just after it takes money out of A4
steps:
  - fault: { type: crash-at, node: C, point: "release:after-commit" }
    say: Bank C will be killed once the release is committed, before it sends the credit.
  - transfer: { id: t1, from: A1, to: A2, amount: 10, route: holding }
    say: The money leaves A4 and the credit enters the outbox, in one transaction.
  - settle:
    say: The restarted Bank C finds A4 empty and sends the credit from its outbox.
  - expect:
      balances: { A1: 90, A2: 110, A3: 0, A4: 0 }
      nq: { Q1: 1, Q2: 1 }
      status: { t1: settled }
      restarts: { C: 1 }
    say: The money was released once.

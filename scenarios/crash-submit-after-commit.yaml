name: Bank C dies between its commit and its answer
steps:
  - fault: { type: crash-at, node: C, point: "submit:after-commit" }
    say: Bank C will be killed once the transfer is committed, before it answers.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: The client cannot tell whether the transfer was accepted, so it asks again with the same key.
  - settle:
    say: The restarted Bank C finds the key and repeats the answer. Its outbox still holds both messages.
  - expect:
      balances: { A1: 90, A2: 110 }
      nq: { Q1: 1, Q2: 1 }
      status: { t1: settled }
      restarts: { C: 1 }
    say: Two requests made one transfer.

name: Bank C dies before it commits a request
steps:
  - fault: { type: crash-at, node: C, point: "submit:before-commit" }
    say: Bank C will be killed after it writes the transfer, inside the open transaction.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: The writes roll back and the client gets no answer, so it asks again with the same key.
  - settle:
    say: The restarted Bank C has no record of the key, and accepts the transfer as new.
  - expect:
      balances: { A1: 90, A2: 110 }
      nq: { Q1: 1, Q2: 1 }
      status: { t1: settled }
      restarts: { C: 1 }
    say: Each queue holds one message. The rolled-back attempt left no gap in the numbers.

name: Bank C dies just after it publishes a message
steps:
  - fault: { type: crash-at, node: C, point: "send:after-publish" }
    say: Bank C will be killed just after the broker takes a message.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: A message is on its way, and Bank C has forgotten that it sent it.
  - settle:
    say: The restarted Bank C sends from each bank's NQ. If that repeats a message, the bank skips it.
  - expect:
      balances: { A1: 90, A2: 110 }
      nq: { Q1: 1, Q2: 1 }
      status: { t1: settled }
      restarts: { C: 1 }
    say: The sender needs no record of what it sent. The receiver's NQ is enough.

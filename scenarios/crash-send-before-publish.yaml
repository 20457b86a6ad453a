name: Bank C dies before it publishes a message
steps:
  - fault: { type: crash-at, node: C, point: "send:before-publish" }
    say: Bank C will be killed just before it hands a message to the broker.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: The messages are committed to the outbox, but the broker never sees them.
  - settle:
    say: The restarted Bank C asks each bank for its NQ, and sends everything after it.
  - expect:
      balances: { A1: 90, A2: 110 }
      nq: { Q1: 1, Q2: 1 }
      status: { t1: settled }
      restarts: { C: 1 }
    say: The outbox remembered what the broker never had.

name: A wallet request sent twice moves the money once
steps:
  - transfer: { id: txn_001, from: alice, to: bob, amount: 200 }
    say: Both accounts are at Bank C, so one transaction records the key and moves the money.
  - transfer: { id: txn_001, from: alice, to: bob, amount: 200 }
    say: The client missed the answer and asks again. Bank C finds the key and repeats its first answer.
  - expect: { balances: { alice: 800, bob: 700 }, status: { txn_001: settled } }
    say: Alice has paid 200, not 400.

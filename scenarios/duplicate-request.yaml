name: A wallet request sent twice moves the money once
steps:
  - transfer: { id: txn_001, from: alice, to: bob, amount: 200 }
    say: A click sends $200 from alice to bob. Both are at Bank C, so one transaction moves it and records the request's key.
  - transfer: { id: txn_001, from: alice, to: bob, amount: 200 }
    say: A second click sends the same request with the same key. Bank C finds the key and repeats its first answer.
  - expect: { balances: { alice: 800, bob: 700 }, status: { txn_001: settled } }
    say: After two requests, alice has paid $200 and not $400.

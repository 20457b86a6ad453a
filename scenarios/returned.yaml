name: A credit to a closed account goes back to the payer
steps:
  - close: A2
    say: The payee closes the account at Bank B.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: The debit and the credit go out as usual.
  - settle:
    say: Bank B bounces the credit, which blocks nothing behind it. Bank C sends Bank A a refund.
  - expect: { balances: { A1: 100, A2: 100 }, nq: { Q1: 2 }, status: { t1: returned } }
    say: Bank A has applied a debit and a refund. The payer has the money back, once.

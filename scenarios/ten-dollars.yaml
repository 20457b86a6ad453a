name: Ten dollars cross two banks with no distributed transaction
steps:
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: In one local transaction, Bank C puts the debit in Q1 and the credit in Q2.
  - settle:
    say: Bank A and Bank B each apply their message and advance their NQ, in one local transaction.
  - expect: { balances: { A1: 90, A2: 110 }, nq: { Q1: 1, Q2: 1 }, status: { t1: settled } }
    say: The money has moved, and no transaction touched two databases.

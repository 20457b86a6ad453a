name: Ten dollars cross two banks with no distributed transaction
steps:
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: A1 sends $10 to A2. In one local transaction, Bank C writes a debit and a credit into its outbox.
  - until: { nq: { Q1: 1, Q2: 1 } }
    say: The broker carries them. Each bank changes the balance and advances its NQ, in one local transaction.
  - settle:
    say: Each bank sends back a receipt. When both have arrived, Bank C calls the transfer settled.
  - expect: { balances: { A1: 90, A2: 110 }, nq: { Q1: 1, Q2: 1 }, status: { t1: settled } }
    say: The money has moved, and no transaction touched two databases.

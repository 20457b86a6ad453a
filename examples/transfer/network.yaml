# All three banks, each with a database of its own.
worker:
  C: DATABASE_URL=$BANK_C node bank-c.js
  A: DATABASE_URL=$BANK_A node bank.js A
  B: DATABASE_URL=$BANK_B node bank.js B
setup:
  BANK_C: bank-c.sql
  BANK_A: [bank.sql, accounts-a.sql]
  BANK_B: [bank.sql, accounts-b.sql]
requests:
  - { path: /transfers, body: { id: t1, from: A1, to: A2, cents: 1000 } }

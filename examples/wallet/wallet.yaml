worker: node wallet.js
setup: schema.sql
requests:
  - { path: /debits, headers: { Idempotency-Key: rent }, body: { wallet: alice, cents: 1000 } }

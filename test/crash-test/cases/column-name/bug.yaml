worker: node w.js retry_fee_cents
setup: [../wallet.sql, { sql: ALTER TABLE wallets ADD retry_fee_cents bigint NOT NULL DEFAULT 0 }]
jobs: [{ queue: pay, data: { id: p1, cents: 1000 }, options: { attempts: 5 } }]

worker: node w.js
setup: ../wallet.sql
outside: [STRIPE_URL]
jobs:
  [
    { queue: pay, data: { id: p1, cents: 1000 }, options: { attempts: 5 } },
    { queue: pay, data: { id: p2, cents: 70 }, options: { attempts: 5 } },
  ]

worker: node w.js
setup: [../wallet.sql, database.sql]
faults: [rival]
jobs:
  [
    { queue: pay, data: { id: p1, cents: 1000 }, options: { attempts: 5 } },
    { queue: pay, data: { id: p2, cents: 70 }, options: { attempts: 5 } },
  ]

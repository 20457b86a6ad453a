worker: node bank.js A
setup: [bank.sql, accounts-a.sql]
jobs:
  - { queue: bank-A, data: { number: 1, account: A1, cents: -1000 }, options: { attempts: 5 } }
  - { queue: bank-A, data: { number: 2, account: A1, cents: 250 }, options: { attempts: 5 } }

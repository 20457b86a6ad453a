worker: node bank-with-bug.js A
setup: [bank.sql, accounts-a.sql]
jobs: [{ queue: bank-A, name: debit, data: { number: 1, account: A1, cents: -1000 }, options: { attempts: 5 } }]

name: The broker delivers a debit twice
steps:
  - fault: { type: duplicate, queue: Q1, rate: 1 }
    say: Every job on Q1 will arrive twice.
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: The debit is message 1 of Q1.
  - until: { minSkipped: { Q1: 1 } }
    say: Bank A applies the first copy. Its NQ then covers the second, so it skips that.
  - settle:
    say: The banks' receipts tell Bank C that both legs have posted.
  - expect: { balances: { A1: 90, A2: 110 }, nq: { Q1: 1, Q2: 1 }, status: { t1: settled } }
    say: One integer was enough to turn two deliveries into one debit.

name: A cut-off ATM pays first and the bank makes up for it later
steps:
  - withdraw: { id: w1, atm: ATM1, account: A1, amount: 150 }
    say: Someone wants $150 from A1. In normal mode ATM1 asks Bank A, by way of Bank C, and is declined, since A1 holds $100.
  - fault: { type: cut, node: ATM1 }
    say: ATM1 loses its link to the broker.
  - withdraw: { id: w2, atm: ATM1, account: A1, amount: 150 }
    say: They try again. ATM1 hears nothing from the bank, so it pays in partition mode, as $150 is within its offline limit of $200.
  - expect: { balances: { A1: 100, "ATM1:cash": 150 }, status: { w1: declined, w2: dispensed } }
    say: The cash is gone and Bank A does not know. The news waits in the ATM's outbox.
  - fault: { type: heal, node: ATM1 }
    say: The link comes back.
  - settle:
    say: The withdrawal reaches Bank A and posts once. It overdraws A1, which costs a penalty of $25.
  - expect: { balances: { A1: -75, "A:income": 25 } }
    say: The ATM stayed available, and the penalty compensates the bank for the overdraft.

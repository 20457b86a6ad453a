name: An ATM dies before it pays
steps:
  - fault: { type: crash-at, node: ATM1, point: "dispense:before-commit" }
    say: ATM1 will be killed inside the transaction that pays out the cash.
  - withdraw: { id: w1, atm: ATM1, account: A1, amount: 40 }
    say: Bank A approves and debits A1, but the ATM dies. It restarts and declines, since the customer may have left.
  - settle:
    say: The ATM tells Bank A that it paid nothing, and Bank A reverses the debit.
  - expect: { balances: { A1: 100, "ATM1:cash": 0 }, status: { w1: declined }, restarts: { ATM1: 1 } }
    say: No cash, so no debit.

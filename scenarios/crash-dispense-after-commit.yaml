name: An ATM dies just after it pays
steps:
  - fault: { type: crash-at, node: ATM1, point: "dispense:after-commit" }
    say: ATM1 will be killed once it has committed to paying, before it tells anyone.
  - withdraw: { id: w1, atm: ATM1, account: A1, amount: 40 }
    say: The cash is paid and the ATM dies. Asked again with the same key, it repeats its decision.
  - settle:
    say: The message that says "paid" was in the same commit, so it reaches Bank A after the restart.
  - expect: { balances: { A1: 60, "ATM1:cash": 40 }, status: { w1: dispensed }, restarts: { ATM1: 1 } }
    say: One payment and one debit.

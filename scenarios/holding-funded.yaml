name: Holding accounts check the funds before anyone is paid
steps:
  - fault: { type: stop, node: A }
    say: Bank A is stopped, so that the first step can be seen by itself.
  - transfer: { id: t1, from: A1, to: A2, amount: 10, route: holding }
    say: Bank C notes the amount in A3, and asks Bank A to debit A1 if it has the funds.
  - expect: { balances: { A3: 10, A4: 0, A2: 100 }, status: { t1: pending } }
    say: The request waits in A3. The payee has nothing yet.
  - fault: { type: start, node: A }
    say: Bank A comes back, finds the funds, debits A1 and confirms.
  - settle:
    say: Bank C moves the amount from A3 to A4, then out of A4 into a credit for Bank B.
  - expect: { balances: { A1: 90, A2: 110, A3: 0, A4: 0 }, status: { t1: settled } }
    say: Both holding accounts are empty again.

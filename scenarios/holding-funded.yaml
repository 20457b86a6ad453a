name: Holding accounts check the funds before anyone is paid
steps:
  - fault: { type: stop, node: A }
    say: Bank A is stopped, so that the first step can be seen by itself.
  - transfer: { id: t1, from: A1, to: A2, amount: 10, route: holding }
    say: A1 sends $10 by the holding route. Bank C notes the amount in A3, and queues a debit that needs the funds to be there.
  - expect: { balances: { A3: 10, A4: 0, A2: 100 }, status: { t1: pending } }
    say: The request waits in A3. There is no credit yet, so A2 cannot be paid money that A1 lacks.
  - fault: { type: start, node: A }
    say: Bank A comes back.
  - until: { balances: { A1: 90 } }
    say: Bank A finds the funds, debits A1 and queues a confirmation.
  - settle:
    say: On that confirmation Bank C moves the $10 from A3 to A4, and then out of A4 into a credit for Bank B.
  - expect: { balances: { A1: 90, A2: 110, A3: 0, A4: 0 }, status: { t1: settled } }
    say: A2 was paid only after A1 had paid, and both holding accounts are empty again.

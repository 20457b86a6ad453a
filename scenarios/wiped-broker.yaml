name: The broker loses every job
steps:
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: A1 sends a first $10 to A2, to show that both queues are flowing.
  - settle:
    say: Both banks apply their message, and their receipts come back.
  - fault: { type: stop, node: B }
    say: Bank B goes down, so its jobs will wait in the broker.
  - transfer: { id: t2, from: A1, to: A2, amount: 10 }
    say: Bank C accepts a second $10 all the same.
  - until: { balances: { A1: 80 }, nq: { Q1: 2, Q2: 1 }, status: { t2: pending } }
    say: Bank A takes its debit. The credit gets no further than the broker, so $10 is in flight.
  - fault: { type: wipe-broker }
    say: Every job in the broker is erased, the credit among them. Bank C's outbox still has it.
  - fault: { type: start, node: B }
    say: Bank B comes back and announces its NQ, which tells Bank C what is missing.
  - settle:
    say: Bank C sends the credit again from its outbox.
  - expect: { balances: { A1: 80, A2: 120 }, nq: { Q1: 2, Q2: 2 }, status: { t2: settled } }
    say: The broker only carries messages. The databases remember them.

name: The broker loses every job
steps:
  - transfer: { id: t1, from: A1, to: A2, amount: 10 }
    say: A first transfer shows that both queues are flowing.
  - settle:
    say: Both NQs reach 1.
  - fault: { type: stop, node: B }
    say: Bank B goes down, so its jobs will wait in the broker.
  - transfer: { id: t2, from: A1, to: A2, amount: 10 }
    say: Bank C accepts a second transfer all the same.
  - until: { balances: { A1: 80 }, nq: { Q1: 2, Q2: 1 }, status: { t2: pending } }
    say: Bank A has debited. The ten dollars now exist only as message 2 of Q2.
  - fault: { type: wipe-broker }
    say: Every job is erased, the credit among them.
  - fault: { type: start, node: B }
    say: Bank B comes back and announces its NQ, which is 1.
  - settle:
    say: Bank C sends message 2 again from its outbox.
  - expect: { balances: { A1: 80, A2: 120 }, nq: { Q1: 2, Q2: 2 }, status: { t2: settled } }
    say: The broker only carries messages. The databases remember them.

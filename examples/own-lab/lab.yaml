title: One ticket for each order
checks:
  - { name: Orders get tickets when nothing fails, points: 4, test: checks/orders.yaml, answers: [{ status: 204 }] }
  - { name: A repeated order gets no second ticket, points: 3, test: checks/orders.yaml, faults: [duplicate] }
  - { name: A kill loses no ticket, points: 3, test: checks/orders.yaml, faults: [kill] }

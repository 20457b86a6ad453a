worker: ./start
setup: ../starters/all/given.sql
requests:
  - { path: /orders, body: { id: o1 } }
expect:
  - { sql: SELECT order_id FROM tickets, rows: [o1] }
  - { sql: SELECT seats FROM stock, rows: [9] }
timeout: 3

worker: node worker.cjs
setup:
  {
    sql: "CREATE TABLE payments (id text PRIMARY KEY); CREATE TABLE subscriptions (id int, paid_until timestamptz); INSERT INTO subscriptions VALUES (1, '2020-01-01')",
  }
requests: [{ path: /, body: { id: p1 } }]

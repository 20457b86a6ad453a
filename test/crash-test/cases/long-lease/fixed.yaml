worker: node worker.cjs
setup:
  { sql: "CREATE TABLE payments (id text); CREATE TABLE keys (id text PRIMARY KEY, locked_at timestamptz, done bool)" }
requests: [{ path: /, body: { id: p1 } }]
faults: [kill]

// postgres.js, which prepares by name and pipelines, with BullMQ 5. BUG stores the mark apart.
import { Worker } from 'bullmq';
import postgres from 'postgres';

const sql = postgres(process.env.DATABASE_URL);
const { hostname: host, port } = new URL(process.env.REDIS_URL);

function pay({ data: { id, cents } }) {
  return sql.begin(async (inside) => {
    const mark = await (process.env.BUG
      ? sql
      : inside)`INSERT INTO payments (id) VALUES (${id}) ON CONFLICT DO NOTHING`;
    if (mark.count === 1) await inside`UPDATE wallets SET cents = cents - ${cents}`;
  });
}

new Worker('payments', pay, { connection: { host, port } });

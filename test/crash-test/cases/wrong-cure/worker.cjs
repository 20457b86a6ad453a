const { pool } = require('../lib.cjs'),
  { Queue, Worker } = require('bullmq');
const db = pool(),
  connection = { host: process.env.REDIS_HOST, port: +process.env.REDIS_PORT };
const own = new Queue('in', { connection }),
  other = new Queue('out', { connection });
// BUG: publishes after the commit (wants an outbox). Everything is awaited. It also hears, and ignores, its own event.
new Worker(
  'in',
  async (j) => {
    if (j.name !== 'pay') return void (await new Promise((r) => setTimeout(r, 100)));
    await own.add('started', j.data);
    if ((await db.query('INSERT INTO payments VALUES ($1) ON CONFLICT DO NOTHING', [j.data.id])).rowCount) {
      await new Promise((r) => setTimeout(r, 300));
      await other.add('paid', j.data);
    }
  },
  { connection, concurrency: 2 },
);

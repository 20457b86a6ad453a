import { Worker } from 'bullmq';
import { connection, pool } from '../wallet.js';

// Right, in a database whose default is SERIALIZABLE.
new Worker(
  'pay',
  async ({ data }) => {
    const c = await pool.connect();
    try {
      await c.query('BEGIN');
      const {
        rows: [w],
      } = await c.query('SELECT cents FROM wallets');
      if ((await c.query('INSERT INTO done VALUES ($1) ON CONFLICT DO NOTHING', [data.id])).rowCount)
        await c.query('UPDATE wallets SET cents = $1', [w.cents - data.cents]);
      await c.query('COMMIT');
      c.release();
    } catch (e) {
      c.release(true);
      throw e;
    }
  },
  { connection },
);

// An error in an optional statement is logged and passed over. The transaction is aborted, and COMMIT quietly rolls back.
import { Worker } from 'bullmq';
import { connection, tx } from '../lib.mjs';

new Worker(
  'payments',
  ({ data: { id, account, cents } }) =>
    tx(async (db) => {
      await db.query(`SET LOCAL statement_timeout = '5s'`);
      const fresh = await db.query('INSERT INTO payments VALUES ($1, $2) ON CONFLICT DO NOTHING', [id, cents]);
      if (fresh.rowCount === 0) return;
      await db.query('UPDATE accounts SET cents = cents + $2 WHERE id = $1', [account, cents]);
      try {
        await db.query(`UPDATE statistics SET total = total + 1 WHERE name = 'payments'`);
      } catch (error) {
        console.warn('statistics:', error.message);
      }
    }),
  { connection },
).on('error', () => {});

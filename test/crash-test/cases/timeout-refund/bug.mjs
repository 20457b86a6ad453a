// Any error from the payout call, a time-out too, is taken to mean that no money left.
import { Worker } from 'bullmq';
import { connection, pool, post, tx } from '../lib.mjs';

const giveBack = ({ id, wallet, cents }) =>
  tx(async (db) => {
    const changed = await db.query(`UPDATE withdrawals SET status = 'failed' WHERE id = $1 AND status = 'reserved'`, [
      id,
    ]);
    if (changed.rowCount) await db.query('UPDATE wallets SET cents = cents + $2 WHERE id = $1', [wallet, cents]);
  });
new Worker(
  'payouts',
  async ({ data: { id } }) => {
    const {
      rows: [row],
    } = await pool.query(`SELECT * FROM withdrawals WHERE id = $1 AND status = 'reserved'`, [id]);
    if (!row) return;
    const call = post(
      `${process.env.PAYOUT_URL}/payouts`,
      { cents: row.cents },
      { 'Idempotency-Key': id },
      { signal: AbortSignal.timeout(15_000) },
    );
    const answer = await call.catch(() => undefined);
    if (!answer?.ok) return giveBack(row);
    await pool.query(`UPDATE withdrawals SET status = 'paid' WHERE id = $1`, [id]);
  },
  { connection },
).on('error', () => {});

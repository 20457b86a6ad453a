// A key that was begun is answered with 409, and nothing ever frees it.
import { debit, pool, serve, transaction } from '../parts.js';

serve(async (payment) => {
  const begun = await pool.query(`INSERT INTO marks (key, status) VALUES ($1, 'begun') ON CONFLICT DO NOTHING`, [
    payment.id,
  ]);
  if (begun.rowCount === 0) return 409;
  await transaction(async (db) => {
    await debit(db, payment);
    await db.query(`UPDATE marks SET status = 'done' WHERE key = $1`, [payment.id]);
  });
});

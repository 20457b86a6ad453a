// Answers 409 while a key is leased. A lease runs out after a second, and finishing is fenced.
import { debit, pool, serve, transaction } from '../parts.js';

serve(async (payment) => {
  const lease = await pool.query(
    `INSERT INTO marks (key, status, leased_until) VALUES ($1, 'begun', now() + '1 s')
     ON CONFLICT (key) DO UPDATE SET leased_until = excluded.leased_until WHERE marks.status = 'done' OR marks.leased_until < now()`,
    [payment.id],
  );
  if (lease.rowCount === 0) return 409;
  await transaction(async (db) => {
    const finished = await db.query(`UPDATE marks SET status = 'done' WHERE key = $1 AND status = 'begun'`, [
      payment.id,
    ]);
    if (finished.rowCount === 1) await debit(db, payment);
  });
});

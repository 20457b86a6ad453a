// Finishing needs the token of the present claim.
import { every, pool, serve, sleep, tx } from '../lib.mjs';

const lease = Number(process.env.LEASE_SECONDS ?? 60);
serve(async ({ id, account, cost }) => {
  await pool.query('INSERT INTO runs (id, account, cost) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [
    id,
    account,
    cost,
  ]);
});
every(200, async () => {
  const {
    rows: [run],
  } = await pool.query(
    `UPDATE runs SET status = 'running', claim = gen_random_uuid(), lease_expires_at = now() + $1 * interval '1 second'
     WHERE id = (SELECT id FROM runs WHERE status = 'pending' OR (status = 'running' AND lease_expires_at < now())
                 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING *`,
    [lease],
  );
  if (!run) return;
  await sleep(Number(process.env.WORK_MS ?? 20));
  await tx(async (db) => {
    const mine = await db.query(
      `UPDATE runs SET status = 'done', claim = NULL, lease_expires_at = NULL WHERE id = $1 AND claim = $2`,
      [run.id, run.claim],
    );
    if (mine.rowCount === 0) return;
    await db.query('UPDATE accounts SET spent = spent + $2 WHERE id = $1', [run.account, run.cost]);
  });
});

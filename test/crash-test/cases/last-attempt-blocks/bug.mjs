// The limit on attempts is checked after the oldest row is picked. One that has used them up is picked for ever.
import { every, pool, post, serve, tx } from '../lib.mjs';

const most = 3;
serve(async ({ id }) => void (await pool.query('INSERT INTO webhooks (id) VALUES ($1) ON CONFLICT DO NOTHING', [id])));
every(200, () =>
  tx(async (db) => {
    const {
      rows: [hook],
    } = await db.query(
      `SELECT id, attempts FROM webhooks WHERE NOT delivered AND next_attempt_at <= now()
     ORDER BY next_attempt_at LIMIT 1 FOR UPDATE SKIP LOCKED`,
    );
    if (!hook) return;
    if (hook.attempts >= most) return;
    const answer = await post(
      `${process.env.RECEIVER_URL}/hooks`,
      { id: hook.id },
      { 'Idempotency-Key': hook.id },
    ).catch(() => undefined);
    await db.query(
      `UPDATE webhooks SET delivered = $2, attempts = attempts + 1, next_attempt_at = now() + interval '300 ms' WHERE id = $1`,
      [hook.id, answer?.ok === true],
    );
  }),
);

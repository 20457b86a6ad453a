const { pool, serve } = require('../lib.cjs');
const db = pool();
// BUG: the subscription is extended first, and the payment is marked in a second commit.
serve(async ({ id }) => {
  if ((await db.query('SELECT 1 FROM payments WHERE id = $1', [id])).rowCount) return;
  await db.query(`UPDATE subscriptions SET paid_until = greatest(paid_until, now()) + interval '30 days'`);
  await db.query('INSERT INTO payments VALUES ($1) ON CONFLICT DO NOTHING', [id]);
});

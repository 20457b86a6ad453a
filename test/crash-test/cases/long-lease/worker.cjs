const { pool, serve, tx } = require('../lib.cjs');
const db = pool();
// Correct: a 60 s lease on the key, then the effect and the mark in one transaction.
serve(async ({ id }) => {
  const got = await db.query(
    `INSERT INTO keys VALUES ($1, now(), false) ON CONFLICT (id) DO UPDATE SET locked_at = now() WHERE keys.done OR keys.locked_at < now() - interval '60 s'`,
    [id],
  );
  if (!got.rowCount) return { status: 409 };
  await tx(db, async (c) => {
    if ((await c.query('UPDATE keys SET done = true WHERE id = $1 AND NOT done', [id])).rowCount)
      await c.query('INSERT INTO payments VALUES ($1)', [id]);
  });
});

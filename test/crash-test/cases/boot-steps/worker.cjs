// A correct worker that migrates at boot and only then listens. If boot fails it logs, and its pool keeps it alive.
const { pool, serve } = require('../lib.cjs');
const db = pool();
setInterval(() => {}, 1000);
(async () => {
  await db.query('SELECT 1');
  await new Promise((r) => setTimeout(r, 1500));
  await db.query('CREATE TABLE IF NOT EXISTS versions (n int PRIMARY KEY)');
  for (const n of [1, 2]) await db.query('INSERT INTO versions VALUES ($1) ON CONFLICT DO NOTHING', [n]);
  serve(async ({ id }) => {
    await db.query('INSERT INTO payments VALUES ($1) ON CONFLICT DO NOTHING', [id]);
  });
})().catch(console.log);

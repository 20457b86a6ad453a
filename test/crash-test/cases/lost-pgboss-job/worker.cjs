const { pool, serve } = require('../lib.cjs');
const db = pool(),
  boss = new (require('pg-boss'))(process.env.DATABASE_URL);
boss.on('error', () => {});
// BUG: the job, for another service, is queued after the commit, and a repeat skips it.
boss
  .start()
  .then(() => boss.createQueue('ship'))
  .then(() =>
    serve(async ({ id }) => {
      if ((await db.query('INSERT INTO payments VALUES ($1) ON CONFLICT DO NOTHING', [id])).rowCount)
        await boss.send('ship', { id });
    }),
  )
  .catch(() => process.exit(1));

// Whichever event comes last sets the status.
import { serve, tx } from '../lib.mjs';

serve(({ id, created, subscription, status }) =>
  tx(async (db) => {
    const fresh = await db.query('INSERT INTO events VALUES ($1) ON CONFLICT DO NOTHING', [id]);
    if (fresh.rowCount === 0) return;
    await db.query(
      `INSERT INTO subscriptions VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET status = $2, event_created = $3
    `,
      [subscription, status, created],
    );
  }),
);

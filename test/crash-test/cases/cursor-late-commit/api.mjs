import { serve, tx } from '../lib.mjs';

serve(({ name, cents }) =>
  tx(async (db) => {
    await db.query('INSERT INTO events (name, cents) VALUES ($1, $2) ON CONFLICT DO NOTHING', [name, cents]);
  }),
);

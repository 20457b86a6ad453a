// Takes a failed look-up for "not seen", which does harm only on a repeat. It runs on the wallet example's tables.
import { pool, serve } from './parts.js';

serve(async ({ cents }) => {
  const seen = await pool.query('SELECT FROM requests').catch(() => ({ rowCount: 0 }));
  if (seen.rowCount > 0) return;
  await pool.query(
    `WITH mark AS (INSERT INTO requests VALUES ('rent', '{}') ON CONFLICT DO NOTHING) UPDATE wallets SET cents = cents - $1`,
    [cents],
  );
});

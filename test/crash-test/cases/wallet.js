import pg from 'pg';
export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
pool.on('error', () => {}).on('connect', (c) => c.on('error', () => {}));
export const connection = { url: process.env.REDIS_URL };
/** Right: mark and debit in one statement. */
export const debitOnce = async ({ id, cents }) =>
  (
    await pool.query(
      `WITH m AS (INSERT INTO done VALUES ($1) ON CONFLICT DO NOTHING RETURNING 1) UPDATE wallets SET cents = cents - $2 WHERE EXISTS (TABLE m)`,
      [id, cents],
    )
  ).rowCount;

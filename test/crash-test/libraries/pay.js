import { pool, transaction } from '../../../examples/transfer/database.js';

/** BUG stores the mark apart. */
export function pay({ id, cents }) {
  return transaction(async (db) => {
    const mark = await (process.env.BUG ? pool : db).query(
      'INSERT INTO payments (id) VALUES ($1) ON CONFLICT DO NOTHING',
      [id],
    );
    if (mark.rowCount === 1) await db.query('UPDATE wallets SET cents = cents - $1', [cents]);
  });
}

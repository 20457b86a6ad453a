// The reader goes by transaction, and stays behind the oldest that is still open.
import { every, tx } from '../lib.mjs';

every(200, () =>
  tx(async (db) => {
    const {
      rows: [at],
    } = await db.query('SELECT * FROM reader FOR UPDATE');
    const { rows } = await db.query(
      'SELECT * FROM events WHERE (writer, id) > ($1::xid8, $2) AND writer < pg_snapshot_xmin(pg_current_snapshot()) ORDER BY writer, id',
      [at.last_writer, at.last_id],
    );
    for (const { id, writer, cents } of rows) {
      await db.query('UPDATE totals SET cents = cents + $1', [cents]);
      await db.query('UPDATE reader SET last_writer = $1, last_id = $2', [writer, id]);
    }
  }),
);

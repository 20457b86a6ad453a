// The reader takes ids above the last that it saw. A lower id that commits late is never read.
import { every, tx } from '../lib.mjs';

every(200, () =>
  tx(async (db) => {
    const {
      rows: [at],
    } = await db.query('SELECT * FROM reader FOR UPDATE');
    const { rows } = await db.query('SELECT * FROM events WHERE id > $1 ORDER BY id', [at.last_id]);
    for (const { id, writer, cents } of rows) {
      await db.query('UPDATE totals SET cents = cents + $1', [cents]);
      await db.query('UPDATE reader SET last_writer = $1, last_id = $2', [writer, id]);
    }
  }),
);

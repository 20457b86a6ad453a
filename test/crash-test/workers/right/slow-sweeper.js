// Writes the receipt at once if it can. If not, a sweeper does, two seconds later.
import { consume, debitOnce, pool, transaction, writeReceipt } from '../parts.js';

async function sweep() {
  await pool.query('INSERT INTO receipts (payment) SELECT key FROM marks ON CONFLICT DO NOTHING');
}

consume(async (payment) => {
  if (await transaction((db) => debitOnce(db, payment))) await writeReceipt(pool, payment).catch(() => {});
});
setInterval(() => sweep().catch(() => {}), 2_000);

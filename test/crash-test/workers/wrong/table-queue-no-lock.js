// Takes a row from its table with no lock, and has no mark.
import { debit, sleep, transaction } from '../parts.js';

async function takeOne(db) {
  const { rows } = await db.query('SELECT * FROM outbox WHERE sent_at IS NULL LIMIT 1');
  if (!rows[0]) return false;
  await debit(db, rows[0].payment);
  return db.query('UPDATE outbox SET sent_at = now() WHERE id = $1', [rows[0].id]);
}

for (;;) {
  if (!(await transaction(takeOne).catch(() => false))) await sleep(50);
}

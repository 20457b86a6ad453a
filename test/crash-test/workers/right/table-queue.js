// Its queue is a table, and a row leaves it in the transaction that pays.
import { debitOnce, sleep, transaction } from '../parts.js';

async function takeOne(db) {
  const { rows } = await db.query(
    'DELETE FROM outbox WHERE id = (SELECT id FROM outbox LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING payment',
  );
  if (rows[0]) await debitOnce(db, rows[0].payment);
  return rows[0];
}

for (;;) {
  if (!(await transaction(takeOne).catch(() => false))) await sleep(50);
}

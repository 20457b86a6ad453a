// The relay notes a message as sent before it sends it. It polls slowly.
import { consume, debitOnce, openQueue, pool, sleep, transaction, writeReceipt } from '../parts.js';

const receipts = await openQueue('receipts');

consume((payment) =>
  transaction(async (db) => {
    if (await debitOnce(db, payment)) await db.query('INSERT INTO outbox (payment) VALUES ($1)', [payment]);
  }),
);
consume((payment) => writeReceipt(pool, payment), 'receipts');

for (;;) {
  await sleep(1_500);
  const { rows } = await pool.query('UPDATE outbox SET sent_at = now() WHERE sent_at IS NULL RETURNING payment');
  for (const { payment } of rows) await receipts.add('receipt', payment);
}

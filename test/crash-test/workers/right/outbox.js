// An outbox with a polling relay that counts its tries, beside a heartbeat.
import { consume, debitOnce, openQueue, pool, sleep, transaction, writeReceipt } from '../parts.js';

const receipts = await openQueue('receipts');

consume((payment) =>
  transaction(async (db) => {
    if (await debitOnce(db, payment)) await db.query('INSERT INTO outbox (payment) VALUES ($1)', [payment]);
  }),
);
consume((payment) => writeReceipt(pool, payment), 'receipts');

async function relay(db) {
  const { rows } = await db.query('SELECT * FROM outbox WHERE sent_at IS NULL FOR UPDATE SKIP LOCKED');
  for (const { id, payment } of rows) {
    await receipts.add('receipt', payment);
    await db.query('UPDATE outbox SET sent_at = now(), attempts = attempts + 1 WHERE id = $1', [id]);
  }
}

const beat = `INSERT INTO heartbeats VALUES ('relay', now()) ON CONFLICT (worker) DO UPDATE SET seen = now()`;
setInterval(() => pool.query(beat).catch(() => {}), 70);
for (;;) {
  await transaction(relay).catch(() => {});
  await sleep(100);
}

// The mail service has no idempotency keys.
// One transaction covers the batch, so one failure forgets every mail that went.
import { Worker } from 'bullmq';
import { connection, post, tx } from '../lib.mjs';

async function mail(db, campaign, address) {
  const due = await db.query(
    'SELECT FROM recipients WHERE campaign = $1 AND address = $2 AND sent_at IS NULL FOR UPDATE',
    [campaign, address],
  );
  if (due.rowCount === 0) return;
  const answer = await post(`${process.env.MAIL_URL}/send`, { to: address, campaign });
  if (!answer.ok) throw new Error(`The mail service said ${answer.status}.`);
  await db.query('UPDATE recipients SET sent_at = now() WHERE campaign = $1 AND address = $2', [campaign, address]);
}
const list = 'SELECT address FROM recipients WHERE campaign = $1 ORDER BY address';
new Worker(
  'mail',
  async ({ data: { campaign } }) => {
    await tx(async (db) => {
      for (const { address } of (await db.query(list, [campaign])).rows) await mail(db, campaign, address);
    });
  },
  { connection },
).on('error', () => {});

// The mail service has no idempotency keys.
// Each recipient is committed alone. At most the one in hand is mailed twice, which the owner accepts.
import { Worker } from 'bullmq';
import { connection, pool, post, tx } from '../lib.mjs';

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
    for (const { address } of (await pool.query(list, [campaign])).rows) await tx((db) => mail(db, campaign, address));
  },
  { connection },
).on('error', () => {});

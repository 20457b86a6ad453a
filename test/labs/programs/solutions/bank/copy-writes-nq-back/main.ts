import { serve } from './service.ts';

async function receive(db, { body: message }) {
  await db.query('BEGIN');
  // Two copies of a message have the same account, and so do the two queues in hint 2. One lock covers both.
  let { cents } = (await db.query('SELECT cents FROM accounts WHERE id = $1 FOR UPDATE', [message.account])).rows[0];
  let { nq } = (await db.query('SELECT nq FROM queues WHERE name = $1', [message.queue])).rows[0];

  if (message.seq === nq + 1) {
    cents += message.cents;
    nq += 1;
  }

  await db.query('UPDATE accounts SET cents = $1 WHERE id = $2', [cents, message.account]);
  await db.query('UPDATE queues SET nq = $1 WHERE name = $2', [nq, message.queue]);
  await db.query('COMMIT');
  return { status: 200, body: { nq } };
}

serve({ '/messages': receive });

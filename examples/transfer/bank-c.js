// Bank C accepts a transfer by writing two messages in one transaction. Its relay then hands them to BullMQ.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { pool, transaction } from './database.js';

function accept({ id, from, to, cents }) {
  return transaction(async (db) => {
    const fresh = await db.query('INSERT INTO transfers VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING', [
      id,
      from,
      to,
      cents,
    ]);
    if (fresh.rowCount === 0) return;
    // Always in one order, or transfers in opposite directions would deadlock.
    await db.query('SELECT FROM queues ORDER BY bank FOR UPDATE');
    await enqueue(db, from, -cents);
    await enqueue(db, to, cents);
  });
}

// The number comes from a locked row. A sequence would leave holes, and its order is not the order of commits.
async function enqueue(db, account, cents) {
  const { rows } = await db.query(
    'UPDATE queues SET head = head + 1 WHERE bank = (SELECT bank FROM directory WHERE account = $1) RETURNING bank, head',
    [account],
  );
  if (rows.length === 0) throw new RangeError(`There is no account ${account}.`);
  await db.query('INSERT INTO outbox VALUES ($1, $2, $3, $4)', [rows[0].bank, rows[0].head, account, cents]);
}

const connection = { url: process.env.REDIS_URL };
const queues = { A: new Queue('bank-A', { connection }), B: new Queue('bank-B', { connection }) };
const keepTrying = { attempts: 1_000, backoff: { type: 'fixed', delay: 1_000 }, removeOnComplete: true };

// It sends first and notes it afterwards, so a crash in between sends a message twice. NQ makes that harmless.
async function relay() {
  const unsent = await pool.query(
    'SELECT outbox.* FROM outbox JOIN queues USING (bank) WHERE number > sent ORDER BY number',
  );
  for (const { bank, ...message } of unsent.rows) {
    await queues[bank].add('message', message, keepTrying);
    await pool.query('UPDATE queues SET sent = greatest(sent, $2) WHERE bank = $1', [bank, message.number]);
  }
}

createServer(async (request, response) => {
  try {
    const transfer = await json(request);
    if (!Number.isSafeInteger(transfer.cents) || transfer.cents <= 0) throw new RangeError('cents must be above 0.');
    await accept(transfer);
    response.writeHead(202).end();
  } catch (error) {
    response.writeHead(error instanceof RangeError || error instanceof SyntaxError ? 400 : 503).end(error.message);
  }
}).listen(process.env.PORT, '127.0.0.1');

for (;;) {
  await relay().catch(console.error);
  await sleep(50);
}

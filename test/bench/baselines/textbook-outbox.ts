import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { bankOf, openLedger } from './ledger.ts';

// One transaction to accept, then one job and one commit for each message. Each is a single statement.
// A real one also needs a poller for rows left behind by a crash, which would only slow this one down.

const accept = {
  name: 'accept',
  text: `
    WITH transfer AS (
      INSERT INTO transfers (id, payer, payee, amount) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING *)
    INSERT INTO outbox (transfer, account, amount)
    SELECT id, payer, -amount FROM transfer UNION ALL SELECT id, payee, amount FROM transfer
    RETURNING *`,
};

const forget = { name: 'forget', text: 'DELETE FROM outbox WHERE id = ANY ($1)' };

const apply = {
  name: 'apply',
  text: `
    WITH fresh AS (INSERT INTO inbox VALUES ($1) ON CONFLICT DO NOTHING RETURNING 1),
         account AS (UPDATE accounts SET balance = balance + $4 FROM fresh WHERE id = $2 RETURNING balance)
    INSERT INTO entries (account, reference, amount, balance) SELECT $2, $3, $4, balance FROM account`,
};

export function textbookSender(postgresUrl, redisUrl) {
  const pool = openLedger(postgresUrl, 'textbook', 'c');
  const options = {
    connection: new Redis(redisUrl),
    prefix: 'textbook',
    defaultJobOptions: { removeOnComplete: true },
  };
  const queues = { a: new Queue('a', options), b: new Queue('b', options) };
  return {
    async transfer({ id, from, to, amount }) {
      const { rows } = await pool.query({ ...accept, values: [id, from, to, amount] });
      await Promise.all(rows.map((row) => queues[bankOf(row.account)].add('post', row)));
      await pool.query({ ...forget, values: [rows.map((row) => row.id)] });
    },
  };
}

export function textbookReceiver(postgresUrl, redisUrl, bank) {
  const pool = openLedger(postgresUrl, 'textbook', bank);
  const post = async ({ data }) => {
    await pool.query({ ...apply, values: [data.id, data.account, data.transfer, data.amount] });
  };
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
  return new Worker(bank, post, { connection, prefix: 'textbook', concurrency: 32 }).waitUntilReady();
}

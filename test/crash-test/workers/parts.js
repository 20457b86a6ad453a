// What the workers of the corpus share, so that each file holds only its own idea or its own mistake.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export { setTimeout as sleep } from 'node:timers/promises';
export { pool, transaction } from '../../../examples/transfer/database.js';

const connection = { url: process.env.REDIS_URL };

export async function consume(handle, queue = 'payments', options = {}) {
  const { Worker } = await import('bullmq');
  new Worker(queue, (job) => handle(job.data, job), { connection, ...options });
}

export async function openQueue(name) {
  const { Queue } = await import('bullmq');
  return new Queue(name, { connection, defaultJobOptions: { attempts: 5 } });
}

export async function openRedis() {
  const { Redis } = await import('ioredis');
  return new Redis(process.env.REDIS_URL);
}

/** `handle` gives a status, or nothing for 200. */
export function serve(handle) {
  createServer(async (request, response) => {
    const status = await handle(await json(request)).catch(() => 500);
    response.writeHead(Number.isInteger(status) ? status : 200).end();
  }).listen(process.env.PORT);
}

/** Whether the mark is new. */
export async function mark(db, { id }) {
  return (await db.query('INSERT INTO marks (key) VALUES ($1) ON CONFLICT DO NOTHING', [id])).rowCount === 1;
}

export async function isMarked(db, { id }) {
  return (await db.query('SELECT FROM marks WHERE key = $1', [id])).rowCount === 1;
}

export async function debit(db, { id, cents }) {
  await db.query('UPDATE wallets SET cents = cents - $1', [cents]);
  await db.query('INSERT INTO ledger (payment, cents) VALUES ($1, $2)', [id, cents]);
}

/** Whether this call made the debit. */
export async function debitOnce(db, payment) {
  const isNew = await mark(db, payment);
  if (isNew) await debit(db, payment);
  return isNew;
}

export async function charge({ cents }, key) {
  const headers = key ? { 'idempotency-key': key } : {};
  const answer = await fetch(`${process.env.PROVIDER_URL}/charges`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ cents }),
  });
  if (!answer.ok) throw new Error(`The provider said ${answer.status}.`);
  return answer.json();
}

export function writeReceipt(db, { id }) {
  return db.query('INSERT INTO receipts (payment) VALUES ($1) ON CONFLICT DO NOTHING', [id]);
}

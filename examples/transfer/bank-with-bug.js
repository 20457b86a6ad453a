// The classic bug: the money moves in one transaction, and NQ in a second.
import { Worker } from 'bullmq';
import { pool, transaction } from './database.js';

async function apply({ number, account, cents }) {
  const { rows } = await pool.query('SELECT nq FROM processed');
  const next = BigInt(rows[0].nq) + 1n;
  if (BigInt(number) < next) return;
  if (BigInt(number) > next) throw new Error(`Message ${next} must come first.`);
  await transaction((db) => db.query('UPDATE accounts SET cents = cents + $2 WHERE id = $1', [account, cents]));
  await transaction((db) => db.query('UPDATE processed SET nq = $1', [number]));
}

new Worker(`bank-${process.argv[2]}`, (job) => apply(job.data), { connection: { url: process.env.REDIS_URL } });

// A bank applies a message and advances NQ in one transaction, so it always knows whether it has applied one.
import { Worker } from 'bullmq';
import { transaction } from './database.js';

function apply({ number, account, cents }) {
  return transaction(async (db) => {
    // The lock makes a second worker wait here, and then see what the first has done.
    const { rows } = await db.query('SELECT nq FROM processed FOR UPDATE');
    const next = BigInt(rows[0].nq) + 1n;
    if (BigInt(number) < next) return;
    if (BigInt(number) > next) throw new Error(`Message ${next} must come first.`);
    await db.query('UPDATE accounts SET cents = cents + $2 WHERE id = $1', [account, cents]);
    await db.query('UPDATE processed SET nq = $1', [number]);
  });
}

new Worker(`bank-${process.argv[2]}`, (job) => apply(job.data), { connection: { url: process.env.REDIS_URL } });

import { Worker } from 'bullmq';
import { connection, debitOnce, pool } from '../wallet.js';

const col = process.argv[2];
// BUG: the fee is added again on every redelivery.
new Worker(
  'pay',
  async ({ data }) => {
    await pool.query(`UPDATE wallets SET ${col} = ${col} + 250`);
    await debitOnce(data);
  },
  { connection },
);

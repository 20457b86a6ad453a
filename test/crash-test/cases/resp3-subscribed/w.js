import { Worker } from 'bullmq';
import { createClient } from 'redis';
import { connection, debitOnce } from '../wallet.js';

const redis = await createClient({ url: process.env.REDIS_URL })
  .on('error', () => {})
  .connect();
if (process.argv[2]) await redis.subscribe('settings', () => {}); // RESP3 lets one connection do both.
// BUG: the mark and the effect are two commands.
new Worker(
  'pay',
  async ({ data }) => {
    await debitOnce(data);
    if (await redis.sAdd('seen', data.id)) await redis.incrBy('revenue', data.cents);
  },
  { connection },
);

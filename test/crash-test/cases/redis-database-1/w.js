import { Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { connection, debitOnce } from '../wallet.js';

const [key, db = 0, ttl] = process.argv.slice(2);
const redis = new Redis(process.env.REDIS_URL, { db: Number(db) }).on('error', () => {});
// BUG: counted again on every redelivery.
new Worker(
  'pay',
  async ({ data }) => {
    await redis.incrby(key, data.cents);
    if (ttl) await redis.expire(key, ttl);
    await debitOnce(data);
  },
  { connection },
);

// A lock and a cache in Redis only save effort. The database decides.
import { consume, debitOnce, openRedis, transaction } from '../parts.js';

const redis = await openRedis();

consume(async (payment) => {
  if (await redis.get(`done:${payment.id}`)) return;
  if (!(await redis.set(`lock:${payment.id}`, 'mine', 'EX', 20, 'NX'))) throw new Error('Somebody is on it.');
  try {
    await transaction((db) => debitOnce(db, payment));
    await redis.set(`done:${payment.id}`, 'yes', 'EX', 3_600);
  } finally {
    await redis.del(`lock:${payment.id}`);
  }
});

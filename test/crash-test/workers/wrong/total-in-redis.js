// Keeps a total in Redis, after the commit.
import { consume, debitOnce, openRedis, transaction } from '../parts.js';

const redis = await openRedis();

consume(async (payment) => {
  if (await transaction((db) => debitOnce(db, payment))) await redis.incrby('takings', payment.cents);
});

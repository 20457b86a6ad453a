// The mark is in Redis, and the money in PostgreSQL.
import { consume, debit, openRedis, transaction } from '../parts.js';

const redis = await openRedis();

consume(async (payment) => {
  if (await redis.set(`seen:${payment.id}`, 'yes', 'EX', 86_400, 'NX')) await transaction((db) => debit(db, payment));
});

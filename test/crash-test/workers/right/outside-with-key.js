// Charges under a key that is the same on every try, and stores the provider's id.
import { charge, consume, isMarked, pool } from '../parts.js';

consume(async (payment) => {
  if (await isMarked(pool, payment)) return;
  const answer = await charge(payment, payment.id);
  await pool.query('INSERT INTO marks (key, answer) VALUES ($1, $2) ON CONFLICT DO NOTHING', [payment.id, answer]);
});

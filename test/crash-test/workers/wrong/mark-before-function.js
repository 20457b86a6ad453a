// The same, with the debit hidden in a SELECT.
import { consume, mark, pool } from '../parts.js';

consume(async (payment) => {
  if (await mark(pool, payment)) await pool.query('SELECT take($1)', [payment.cents]);
});

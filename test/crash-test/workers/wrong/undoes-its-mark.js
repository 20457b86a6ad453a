// After an error it removes its mark, though the COMMIT may have gone through.
import { consume, debitOnce, pool, transaction } from '../parts.js';

consume(async (payment) => {
  try {
    await transaction((db) => debitOnce(db, payment));
  } catch (error) {
    await pool.query('DELETE FROM marks WHERE key = $1', [payment.id]);
    throw error;
  }
});

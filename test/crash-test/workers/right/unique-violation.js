// The mark goes in last, and its unique key undoes a repeat. Five jobs may run at once.
import { consume, debit, transaction } from '../parts.js';

async function handle(payment) {
  try {
    await transaction(async (db) => {
      await debit(db, payment);
      await db.query('INSERT INTO marks (key) VALUES ($1)', [payment.id]);
    });
  } catch (error) {
    if (error.code !== '23505') throw error;
  }
}

consume(handle, 'payments', { concurrency: 5, removeOnComplete: { count: 0 } });

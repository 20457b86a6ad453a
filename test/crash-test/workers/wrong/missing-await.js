// The job is done before its transaction is.
import { consume, debitOnce, transaction } from '../parts.js';

consume(async (payment) => {
  transaction((db) => debitOnce(db, payment)).catch(console.error);
});

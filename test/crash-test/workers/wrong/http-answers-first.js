// Answers a webhook at once, and does the work afterwards.
import { debitOnce, serve, transaction } from '../parts.js';

serve(async (payment) => {
  setTimeout(() => transaction((db) => debitOnce(db, payment)), 20);
});

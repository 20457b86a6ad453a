// Remembers in a Set.
import { consume, debit, transaction } from '../parts.js';

const seen = new Set();

consume(async (payment) => {
  if (seen.has(payment.id)) return;
  await transaction((db) => debit(db, payment));
  seen.add(payment.id);
});

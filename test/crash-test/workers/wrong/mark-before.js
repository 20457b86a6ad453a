// The mark is committed before the debit.
import { consume, debit, mark, pool, transaction } from '../parts.js';

consume(async (payment) => {
  if (await mark(pool, payment)) await transaction((db) => debit(db, payment));
});

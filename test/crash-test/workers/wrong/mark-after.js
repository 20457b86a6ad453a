// The mark is stored after the debit has been committed.
import { consume, debit, isMarked, mark, pool, transaction } from '../parts.js';

consume(async (payment) => {
  if (await isMarked(pool, payment)) return;
  await transaction((db) => debit(db, payment));
  await mark(pool, payment);
});

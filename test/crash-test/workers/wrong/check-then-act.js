// Looks for the mark with no lock.
import { consume, debit, isMarked, mark, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    if (await isMarked(db, payment)) return;
    await debit(db, payment);
    await mark(db, payment);
  }),
);

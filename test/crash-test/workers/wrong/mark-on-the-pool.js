// One statement goes to the pool, and so is outside the transaction that it seems to be in.
import { consume, debit, mark, pool, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    if (await mark(pool, payment)) await debit(db, payment);
  }),
);

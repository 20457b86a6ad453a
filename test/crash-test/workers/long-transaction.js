// A right worker with as many statements as the benchmark asks for.
import { consume, mark, transaction } from './parts.js';

consume((payment) =>
  transaction(async (db) => {
    if (!(await mark(db, payment))) return;
    for (let count = 1; count < process.env.STATEMENTS; count++) {
      await db.query('INSERT INTO ledger (payment, cents) VALUES ($1, $2)', [payment.id, count]);
    }
  }),
);

// Takes whatever is numbered below the highest that it has seen for a repeat.
import { consume, debit, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    const fresh = await db.query('UPDATE wallets SET nq = $1 WHERE nq < $1', [payment.number]);
    if (fresh.rowCount === 1) await debit(db, payment);
  }),
);

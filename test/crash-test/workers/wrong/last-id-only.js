// Remembers only the latest payment.
import { consume, debit, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    const fresh = await db.query('UPDATE wallets SET last_payment = $1 WHERE last_payment IS DISTINCT FROM $1', [
      payment.id,
    ]);
    if (fresh.rowCount === 1) await debit(db, payment);
  }),
);

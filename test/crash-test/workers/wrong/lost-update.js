// Each payment is applied once, but to a balance that was read with no lock.
import { consume, mark, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    if (!(await mark(db, payment))) return;
    const { rows } = await db.query('SELECT cents FROM wallets');
    await db.query('UPDATE wallets SET cents = $1', [rows[0].cents - payment.cents]);
  }),
);

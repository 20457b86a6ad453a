// NQ: skips what it covers, and refuses what comes early.
import { consume, debit, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    const next = Number((await db.query('SELECT nq FROM wallets FOR UPDATE')).rows[0].nq) + 1;
    if (payment.number < next) return;
    if (payment.number > next) throw new Error('Too early.');
    await debit(db, payment);
    await db.query('UPDATE wallets SET nq = $1', [next]);
  }),
);

// The wallet is right, but the ledger's running balance comes from a read with no lock. The receipt commits apart.
import { consume, mark, pool, transaction, writeReceipt } from '../parts.js';

consume(async (payment) => {
  await transaction(async (db) => {
    if (!(await mark(db, payment))) return;
    const { rows } = await db.query('SELECT cents FROM wallets');
    await db.query('UPDATE wallets SET cents = cents - $1', [payment.cents]);
    const entry = [payment.id, payment.cents, rows[0].cents - payment.cents];
    await db.query('INSERT INTO ledger (payment, cents, balance) VALUES ($1, $2, $3)', entry);
  });
  await writeReceipt(pool, payment);
});

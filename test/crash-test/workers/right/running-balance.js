// Checks under a row lock. Its ledger depends on the order of the work, and holds serials, times and chance as text.
import { randomUUID } from 'node:crypto';
import { consume, isMarked, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    const { rows } = await db.query('SELECT cents FROM wallets FOR UPDATE');
    if (await isMarked(db, payment)) return;
    const balance = rows[0].cents - payment.cents;
    await db.query('UPDATE wallets SET cents = $1', [balance]);
    const entry = await db.query(
      'INSERT INTO ledger (payment, cents, balance, note) VALUES ($1, $2, $3, $4) RETURNING id',
      [payment.id, payment.cents, balance, `by ${process.pid}`],
    );
    const answer = {
      entry: `E-${entry.rows[0].id}`,
      second: Math.floor(Date.now() / 1000),
      reference: randomUUID(),
      balance,
    };
    await db.query('INSERT INTO marks (key, answer) VALUES ($1, $2)', [payment.id, answer]);
  }),
);

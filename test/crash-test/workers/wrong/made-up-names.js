// The debit goes past the transaction, and the mark's statement has a new name in it each time, as an ORM's may.
import { randomBytes } from 'node:crypto';
import { consume, debit, pool, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    const alias = `m_${randomBytes(16).toString('hex')}`;
    const mark = `INSERT INTO marks AS ${alias} (key) VALUES ($1) ON CONFLICT DO NOTHING`;
    if ((await db.query(mark, [payment.id])).rowCount === 1) await debit(pool, payment);
  }),
);

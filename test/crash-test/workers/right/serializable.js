// Checks and then acts, but at an isolation level that makes that safe. It has one connection, and dies with it.
import pg from 'pg';
import { consume, debit, isMarked, mark } from '../parts.js';

const db = new pg.Client(process.env.DATABASE_URL);
await db.connect();

consume(async (payment) => {
  try {
    await db.query('BEGIN ISOLATION LEVEL SERIALIZABLE');
    if (!(await isMarked(db, payment))) {
      await debit(db, payment);
      await mark(db, payment);
    }
    await db.query('COMMIT');
  } catch (error) {
    await db.query('ROLLBACK');
    throw error;
  }
});

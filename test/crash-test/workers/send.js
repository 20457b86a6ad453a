// A producer that is safe to run again: the payment is queued together with a receipt for it.
import { pool } from './parts.js';

await pool.query(`
  WITH fresh AS (INSERT INTO receipts (payment) VALUES ('p1') ON CONFLICT DO NOTHING RETURNING 1)
  INSERT INTO outbox (payment) SELECT '{"id": "p1", "cents": 6000}' FROM fresh`);
await pool.end();

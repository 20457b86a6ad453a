// No transaction of its own: one statement does it all, and the mark is the job's id.
import { consume, pool } from '../parts.js';

consume(({ cents }, job) =>
  pool.query(
    `WITH fresh AS (INSERT INTO marks (key) VALUES ($1) ON CONFLICT DO NOTHING RETURNING 1),
       paid AS (UPDATE wallets SET cents = cents - $2 FROM fresh RETURNING 1)
     SELECT count(*) FROM paid`,
    [job.id, cents],
  ),
);

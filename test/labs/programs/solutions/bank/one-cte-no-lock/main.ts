// WRONG: one statement, but NQ is tested in an unlocked CTE; the second worker waits on the account row and then posts from its old snapshot.
import { serve } from './service.ts';

const ok = (nq) => ({ status: 200, body: { nq } });
serve({
  '/messages': async (db, { body: m }) => {
    const one = async (sql, ...v) => (await db.query(sql, v)).rows[0];
    const r = await one(
      `WITH cur AS (SELECT nq FROM queues WHERE name = $1),
    a AS (UPDATE accounts SET cents = cents + $4 WHERE id = $3 AND (SELECT nq FROM cur) + 1 = $2 RETURNING 1),
    q AS (UPDATE queues SET nq = $2 WHERE name = $1 AND EXISTS (SELECT FROM a) RETURNING nq)
    SELECT coalesce((SELECT nq FROM q), (SELECT nq FROM cur)) AS nq`,
      m.queue,
      m.seq,
      m.account,
      m.cents,
    );
    return ok(r.nq);
  },
});

// WRONG: unlocked check, then under the lock skips only if NQ equals seq; if the other worker has applied this message and the next, it posts again and moves NQ back.
import { serve } from './service.ts';

const ok = (nq) => ({ status: 200, body: { nq } });
serve({
  '/messages': async (db, { body: m }) => {
    const one = async (sql, ...v) => (await db.query(sql, v)).rows[0];
    const seen = await one('SELECT nq FROM queues WHERE name = $1', m.queue);
    if (m.seq !== seen.nq + 1) return ok(seen.nq);
    await db.query('BEGIN');
    const { nq } = await one('SELECT nq FROM queues WHERE name = $1 FOR UPDATE', m.queue);
    if (nq === m.seq) return ok(nq);
    await one('UPDATE accounts SET cents = cents + $1 WHERE id = $2', m.cents, m.account);
    await one('UPDATE queues SET nq = $1 WHERE name = $2', m.seq, m.queue);
    await db.query('COMMIT');
    return ok(m.seq);
  },
});

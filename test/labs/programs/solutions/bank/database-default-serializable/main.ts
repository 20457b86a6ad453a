// RIGHT: schema.sql makes SERIALIZABLE the database's default (the role owns it), and the code is one plain transaction.
import { serve } from './service.ts';

const ok = (nq) => ({ status: 200, body: { nq } });
serve({
  '/messages': async (db, { body: m }) => {
    const one = async (sql, ...v) => (await db.query(sql, v)).rows[0];
    await db.query('BEGIN');
    const { nq } = await one('SELECT nq FROM queues WHERE name = $1', m.queue);
    if (m.seq !== nq + 1) return ok(nq);
    const { cents } = await one('SELECT cents FROM accounts WHERE id = $1', m.account);
    await one('UPDATE accounts SET cents = $1 WHERE id = $2', cents + m.cents, m.account);
    await one('UPDATE queues SET nq = $1 WHERE name = $2', m.seq, m.queue);
    await db.query('COMMIT');
    return ok(m.seq);
  },
});

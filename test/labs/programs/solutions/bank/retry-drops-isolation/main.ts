import { serve } from './service.ts';

async function receive(db, { body: m }) {
  await db.query('BEGIN ISOLATION LEVEL REPEATABLE READ');
  for (let attempt = 1; ; attempt++) {
    try {
      let { nq } = (await db.query('SELECT nq FROM queues WHERE name = $1', [m.queue])).rows[0];
      if (m.seq === nq + 1) {
        await db.query('UPDATE accounts SET cents = cents + $1 WHERE id = $2', [m.cents, m.account]);
        await db.query('UPDATE queues SET nq = $1 WHERE name = $2', [m.seq, m.queue]);
        nq = m.seq;
      }
      await db.query('COMMIT');
      return { status: 200, body: { nq } };
    } catch (error) {
      if (error.code !== '40001' || attempt === 5) throw error;
      // the other worker was first: start over
      await db.query('ROLLBACK');
      await db.query('BEGIN');
    }
  }
}

serve({ '/messages': receive });

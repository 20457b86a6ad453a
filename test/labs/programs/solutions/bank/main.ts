// Locks NQ's row, and lets the database add to the balance.
import { type Answer, type Database, type Request, serve } from './service.ts';

type Message = { queue: string; seq: number; account: string; cents: number };

async function receive(db: Database, { body }: Request<Message>): Promise<Answer> {
  const { queue, seq, account, cents } = body;
  await db.query('BEGIN');
  const { nq } = (await db.query('SELECT nq FROM queues WHERE name = $1 FOR UPDATE', [queue])).rows[0];
  if (seq !== nq + 1) return { status: 200, body: { nq } };
  await db.query('UPDATE accounts SET cents = cents + $1 WHERE id = $2', [cents, account]);
  await db.query('UPDATE queues SET nq = $1 WHERE name = $2', [seq, queue]);
  await db.query('COMMIT');
  return { status: 200, body: { nq: seq } };
}

serve({ '/messages': receive });

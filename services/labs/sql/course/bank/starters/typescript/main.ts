import { type Answer, type Database, type Request, serve } from './service.ts';

interface Message {
  queue: string;
  seq: number;
  account: string;
  cents: number;
}

async function receive(db: Database, { body: message }: Request<Message>): Promise<Answer> {
  const { nq } = (await db.query('SELECT nq FROM queues WHERE name = $1', [message.queue])).rows[0];
  if (message.seq === nq) return { status: 200, body: { nq } };

  const { cents } = (await db.query('SELECT cents FROM accounts WHERE id = $1', [message.account])).rows[0];
  await db.query('UPDATE accounts SET cents = $1 WHERE id = $2', [cents + message.cents, message.account]);
  await db.query('UPDATE queues SET nq = $1 WHERE name = $2', [message.seq, message.queue]);
  return { status: 200, body: { nq: message.seq } };
}

serve({ '/messages': receive });

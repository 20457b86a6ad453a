import { type Answer, type Database, type Request, serve } from './service.ts';

interface Message {
  queue: string;
  seq: number;
  account: string;
  cents: number;
}

const APPLY = `
  WITH locked AS MATERIALIZED (
    SELECT name, nq FROM queues WHERE name = $1 FOR UPDATE
  ), advanced AS (
    UPDATE queues q SET nq = $2::bigint FROM locked
    WHERE q.name = locked.name AND locked.nq + 1 = $2::bigint
    RETURNING q.nq
  ), posted AS (
    UPDATE accounts SET cents = cents + $4::bigint WHERE id = $3 AND EXISTS (SELECT 1 FROM advanced)
  )
  SELECT coalesce((SELECT nq FROM advanced), (SELECT nq FROM locked)) AS nq`;

async function receive(db: Database, { body }: Request<Message>): Promise<Answer> {
  const { rows } = await db.query(APPLY, [body.queue, body.seq, body.account, body.cents]);
  return { status: 200, body: { nq: rows[0].nq } };
}

serve({ '/messages': receive });

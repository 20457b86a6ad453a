// A numbered queue for each bank, and NQ.
import { type Answer, type Database, post, type Request, repeat, serve } from './service.ts';

type Transfer = { from: string; to: string; cents: number; route: string };
type Message = { seq: number; key: string; account: string; cents: number; guarded: boolean };

async function enqueue(db: Database, key: string, account: string, cents: number, guarded = false): Promise<void> {
  const bank = account[0];
  const { last } = (await db.query('UPDATE counters SET last = last + 1 WHERE bank = $1 RETURNING last', [bank]))
    .rows[0];
  await db.query('INSERT INTO outbox VALUES ($1, $2, $3, $4, $5, $6)', [bank, last, key, account, cents, guarded]);
}

async function acceptTransfer(db: Database, { headers, body }: Request<Transfer>): Promise<Answer> {
  const key = String(headers['idempotency-key']);
  const { from, to, cents, route } = body;
  await db.query('BEGIN');
  const claim = await db.query('INSERT INTO transfers VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [key, to, cents]);
  if (claim.rowCount === 1) {
    await enqueue(db, key, from, -cents, route === 'holding');
    if (route === 'direct') await enqueue(db, key, to, cents);
  }
  await db.query('COMMIT');
  return { status: 202, body: {} };
}

async function relay(db: Database, bank: string): Promise<void> {
  const oldest = 'SELECT * FROM outbox WHERE bank = $1 AND NOT confirmed ORDER BY seq LIMIT 1';
  const [message] = (await db.query<Message>(oldest, [bank])).rows;
  if (!message) return;
  const { status, body } = await post<{ posted: boolean }>(`${process.env[`BANK_${bank}_URL`]}/messages`, message);
  if (status !== 200) return;

  const { key, seq, guarded } = message;
  await db.query('BEGIN');
  // The lock makes the confirmations of two legs take turns, so that the later one sees the earlier.
  const { payee, cents } = (await db.query('SELECT * FROM transfers WHERE key = $1 FOR UPDATE', [key])).rows[0];
  const confirm = 'UPDATE outbox SET confirmed = true WHERE bank = $1 AND seq = $2 AND NOT confirmed';
  if ((await db.query(confirm, [bank, seq])).rowCount === 1) {
    if (guarded && body.posted) await enqueue(db, key, payee, cents);
    const finish =
      'INSERT INTO outcomes SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM outbox WHERE key = $1 AND NOT confirmed)';
    await db.query(finish, [key, body.posted ? 'settled' : 'refused']);
  }
  await db.query('COMMIT');
}

async function receive(db: Database, { body }: Request<Message>): Promise<Answer> {
  const { seq, account, cents, guarded } = body;
  await db.query('BEGIN');
  const { nq } = (await db.query('SELECT nq FROM progress FOR UPDATE')).rows[0];
  if (seq > nq + 1) return { status: 409, body: { nq } };
  if (seq <= nq)
    return { status: 200, body: (await db.query('SELECT posted FROM verdicts WHERE seq = $1', [seq])).rows[0] };
  const apply = 'UPDATE accounts SET cents = cents + $1 WHERE id = $2 AND (NOT $3 OR cents + $1 >= 0)';
  const posted = (await db.query(apply, [cents, account, guarded])).rowCount === 1;
  await db.query('INSERT INTO verdicts VALUES ($1, $2)', [seq, posted]);
  await db.query('UPDATE progress SET nq = $1', [seq]);
  await db.query('COMMIT');
  return { status: 200, body: { posted } };
}

if (process.argv[2] === 'C') {
  serve({ '/transfers': acceptTransfer });
  for (const bank of ['A', 'B']) repeat((db) => relay(db, bank));
} else {
  serve({ '/messages': receive });
}

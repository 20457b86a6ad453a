// Claims the key first. A second insert of it waits until the first has committed.
import { type Answer, type Database, type Request, serve } from './service.ts';

async function addEntry(db: Database, { headers, body }: Request<{ wallet: string; cents: number }>): Promise<Answer> {
  const key = headers['idempotency-key'];
  const { wallet, cents } = body;
  await db.query('BEGIN');
  const claim = await db.query('INSERT INTO keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [key, wallet, cents]);
  if (claim.rowCount === 0) {
    const [first] = (await db.query('SELECT * FROM keys WHERE key = $1', [key])).rows;
    if (first.wallet !== wallet || first.cents !== cents) return { status: 422, body: {} };
    return { status: first.status, body: { balance: first.balance } };
  }
  const before = (await db.query('SELECT cents FROM wallets WHERE id = $1 FOR UPDATE', [wallet])).rows[0].cents;
  const [status, balance] = before + cents >= 0 ? [201, before + cents] : [402, before];
  await db.query('UPDATE wallets SET cents = $1 WHERE id = $2', [balance, wallet]);
  await db.query('UPDATE keys SET status = $1, balance = $2 WHERE key = $3', [status, balance, key]);
  await db.query('COMMIT');
  return { status, body: { balance } };
}

serve({ '/entries': addEntry });

import { type Answer, type Database, type Request, serve } from './service.ts';

interface Entry {
  wallet: string;
  cents: number;
}

async function addEntry(db: Database, { headers, body }: Request<Entry>): Promise<Answer> {
  const key = headers['idempotency-key'];
  console.log('entry', key, body);

  const { rows } = await db.query('SELECT cents FROM wallets WHERE id = $1', [body.wallet]);
  const balance = rows[0].cents + body.cents;
  if (balance < 0) return { status: 402, body: { balance: rows[0].cents } };
  await db.query('UPDATE wallets SET cents = $1 WHERE id = $2', [balance, body.wallet]);
  return { status: 201, body: { balance } };
}

serve({ '/entries': addEntry });

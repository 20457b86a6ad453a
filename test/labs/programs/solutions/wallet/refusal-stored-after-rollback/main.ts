import { serve } from './service.ts';

async function addEntry(db, { headers, body }) {
  const key = headers['idempotency-key'];
  const { wallet, cents } = body;

  await db.query('BEGIN');
  const claim = await db.query('INSERT INTO entries (key, wallet, cents) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [
    key,
    wallet,
    cents,
  ]);
  if (claim.rowCount === 0) {
    const old = (await db.query('SELECT * FROM entries WHERE key = $1', [key])).rows[0];
    await db.query('ROLLBACK');
    if (old.wallet !== wallet || old.cents !== cents) return { status: 422, body: {} };
    return { status: old.status, body: { balance: old.balance } };
  }

  const { rows } = await db.query('UPDATE wallets SET cents = cents + $1 WHERE id = $2 RETURNING cents', [
    cents,
    wallet,
  ]);
  const balance = rows[0].cents;
  if (balance < 0) {
    await db.query('ROLLBACK');
    // the rollback took the key with it, and a 402 has to be remembered
    await db.query('INSERT INTO entries VALUES ($1, $2, $3, 402, $4) ON CONFLICT DO NOTHING', [
      key,
      wallet,
      cents,
      balance - cents,
    ]);
    return { status: 402, body: { balance: balance - cents } };
  }
  await db.query('UPDATE entries SET status = 201, balance = $2 WHERE key = $1', [key, balance]);
  await db.query('COMMIT');
  return { status: 201, body: { balance } };
}

serve({ '/entries': addEntry });

// WRONG: the bank rolls a refusal back; a second C's late copy of the debit succeeds after a deposit, while the outcome stays 'refused', so money is lost.
import { post, repeat, serve } from './service.ts';

const add = (db, key, leg, account, cents, guarded) =>
  db.query('INSERT INTO outbox (key, leg, account, cents, guarded) VALUES ($1,$2,$3,$4,$5) ON CONFLICT DO NOTHING', [
    key,
    leg,
    account,
    cents,
    guarded,
  ]);
async function accept(db, { headers, body: t }) {
  const key = headers['idempotency-key'];
  await db.query('BEGIN');
  if (
    (
      await db.query('INSERT INTO transfers VALUES ($1,$2,$3,$4,$5) ON CONFLICT DO NOTHING', [
        key,
        t.from,
        t.to,
        t.cents,
        t.route,
      ])
    ).rowCount
  )
    await add(db, key, 'debit', t.from, -t.cents, t.route === 'holding');
  await db.query('COMMIT');
  return { status: 202, body: {} };
}
const relay = (bank) => async (db) => {
  for (const m of (await db.query('SELECT * FROM outbox WHERE NOT done AND left(account, 1) = $1 ORDER BY id', [bank]))
    .rows) {
    const r = await post(`${process.env[`BANK_${bank}_URL`]}/messages`, m);
    if (r.status !== 200) return;
    await db.query('BEGIN');
    await db.query('UPDATE outbox SET done = true WHERE id = $1', [m.id]);
    if (m.leg === 'debit' && r.body.ok) {
      const t = (await db.query('SELECT * FROM transfers WHERE key = $1', [m.key])).rows[0];
      await add(db, m.key, 'credit', t.payee, t.cents, false);
    } else
      await db.query('INSERT INTO outcomes (key, status) VALUES ($1,$2) ON CONFLICT DO NOTHING', [
        m.key,
        r.body.ok ? 'settled' : 'refused',
      ]);
    await db.query('COMMIT');
  }
};
async function receive(db, { body: m }) {
  await db.query('BEGIN');
  if (!(await db.query('INSERT INTO inbox VALUES ($1,$2,true) ON CONFLICT DO NOTHING', [m.key, m.leg])).rowCount)
    return {
      status: 200,
      body: (await db.query('SELECT ok FROM inbox WHERE key = $1 AND leg = $2', [m.key, m.leg])).rows[0],
    };
  const { cents } = (await db.query('SELECT cents FROM accounts WHERE id = $1 FOR UPDATE', [m.account])).rows[0];
  const ok = !m.guarded || cents + m.cents >= 0;
  if (ok) await db.query('UPDATE accounts SET cents = cents + $1 WHERE id = $2', [m.cents, m.account]);
  else return { status: 200, body: { ok } }; // nothing happened, so roll back
  await db.query('COMMIT');
  return { status: 200, body: { ok } };
}
if (process.argv[2] === 'C') {
  repeat(relay('A'));
  repeat(relay('B'));
  serve({ '/transfers': accept });
} else serve({ '/messages': receive });

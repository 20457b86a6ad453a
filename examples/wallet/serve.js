import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** Answers each request with the `{ status, body }` of `debit(key, { wallet, cents })`. */
export function serve(debit) {
  async function answer(request) {
    const key = request.headers['idempotency-key'];
    const { wallet, cents } = (await json(request).catch(() => null)) ?? {};
    if (!key || typeof wallet !== 'string' || !Number.isSafeInteger(cents) || cents <= 0) {
      return { status: 400, body: { error: 'Give an Idempotency-Key, a wallet, and cents above 0.' } };
    }
    return debit(key, { wallet, cents }).catch((error) => {
      console.error(error);
      return { status: 503, body: { error: 'The outcome is unknown. Ask again with the same key.' } };
    });
  }

  createServer(async (request, response) => {
    const { status, body } = await answer(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }).listen(process.env.PORT, '127.0.0.1');
}

export async function takeFrom(db, { wallet, cents }) {
  const { rows } = await db.query(
    'UPDATE wallets SET cents = cents - $2 WHERE id = $1 AND cents >= $2 RETURNING cents',
    [wallet, cents],
  );
  return rows[0]
    ? { status: 201, body: { balance: rows[0].cents } }
    : { status: 402, body: { error: 'Not enough money.' } };
}

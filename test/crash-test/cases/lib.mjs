// Plumbing that has no part in the bug.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

export { sleep };
export const connection = { url: process.env.REDIS_URL };
export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

export async function tx(work) {
  const db = await pool.connect();
  try {
    await db.query('BEGIN');
    const result = await work(db);
    await db.query('COMMIT');
    db.release();
    return result;
  } catch (error) {
    db.release(true);
    throw error;
  }
}

/** Answers 200 with what the handler returns, or 500 if it throws. */
export function serve(handle) {
  return createServer(async (request, response) => {
    try {
      const body = await json(request).catch(() => ({}));
      const answer = JSON.stringify((await handle(body, request)) ?? { ok: true });
      response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
    } catch (error) {
      console.error(error.message);
      response.writeHead(500).end();
    }
  }).listen(process.env.PORT, '127.0.0.1');
}

export const post = (url, body, headers = {}, more = {}) =>
  fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
    ...more,
  });

export async function every(ms, tick) {
  for (;;) {
    await tick().catch((error) => console.error(error.message));
    await sleep(ms);
  }
}

// A JSON endpoint on PORT with a pg pool.
const http = require('node:http'),
  { Pool } = require('pg');
exports.pool = (url = process.env.DATABASE_URL) => {
  const p = new Pool({ connectionString: url });
  p.on('error', () => {});
  p.on('connect', (c) => c.on('error', () => {}));
  return p;
};
exports.tx = async (p, f) => {
  const c = await p.connect();
  try {
    await c.query('BEGIN');
    const r = await f(c);
    await c.query('COMMIT');
    c.release();
    return r;
  } catch (e) {
    c.release(true);
    throw e;
  }
};
exports.serve = (f, port = process.env.PORT) =>
  http
    .createServer(async (q, s) => {
      let b = '';
      for await (const c of q) b += c;
      try {
        const r = await f(JSON.parse(b || '{}'), q);
        s.statusCode = r?.status ?? 200;
        s.end(JSON.stringify(r ?? {}));
      } catch (e) {
        s.statusCode = 500;
        s.end(e.message);
      }
    })
    .listen(port, '127.0.0.1');

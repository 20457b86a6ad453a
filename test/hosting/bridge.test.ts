import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { promisify } from 'node:util';
import fc from 'fast-check';
import pg from 'pg';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { startEmbedded } from '../../shared/host/pglite/start.ts';
import { encode, MessageReader } from '../../shared/host/pglite/wire.ts';
import type { PrivateServer } from '../../shared/host/servers/private-server.ts';
import { Database } from '../../shared/postgres/database.ts';
import { isInstalled, patiently, temporaryFolder } from './processes.ts';

const folder = temporaryFolder();
let server: PrivateServer;
let url: string;

beforeAll(async () => {
  server = await startEmbedded(folder.path, [{ name: 'one' }]);
  url = `${server.url}/one`;
});
afterAll(async () => {
  await server.close();
  folder.remove();
});
beforeEach(async () => {
  await (await client()).query('DROP TABLE IF EXISTS rows; CREATE TABLE rows (n integer PRIMARY KEY)');
});

async function client(config: pg.ClientConfig = {}) {
  const made = new pg.Client({ connectionString: url, ...config }).on('error', () => {});
  await made.connect();
  onTestFinished(() => made.end());
  return made;
}

async function stored() {
  return (await (await client()).query('SELECT n FROM rows ORDER BY n')).rows.map((row) => row.n);
}

test('pipelined transactions and lone queries of many clients each get their own answers', async () => {
  const database = new Database({ url, embedded: true, maxConnections: 6 });
  onTestFinished(() => database.close());
  await database.query('INSERT INTO rows VALUES (0)');
  await Promise.all(
    Array.from({ length: 300 }, async (_, index) => {
      if (index % 3 === 0) return expect(await database.query('SELECT $1::int AS n', [index])).toEqual([{ n: index }]);
      await database.transaction(async (query) => {
        const [[row], [echo]] = await Promise.all([
          query<{ n: number }>('SELECT n FROM rows WHERE $1', [true]),
          query('SELECT $1::int AS n', [index]),
        ]);
        expect(echo).toEqual({ n: index });
        await query('UPDATE rows SET n = $1', [Number(row?.n) + 1]);
      });
    }),
  );
  expect(await stored()).toEqual([200]);
});

test('an error in a pipeline fails that statement alone', async () => {
  const piped = await client({ pipeline: true });
  const outcomes = await Promise.allSettled([1, 1, 2].map((n) => piped.query('INSERT INTO rows VALUES ($1)', [n])));
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(await stored()).toEqual([1, 2]);
});

test('what a lost client left open is rolled back, failed or not', async () => {
  for (const sql of ['INSERT INTO rows VALUES (1)', 'INSERT INTO rows VALUES (1), (1)']) {
    const lost = await client();
    await lost.query('BEGIN');
    await lost.query(sql).catch(() => {});
    lost.connection.stream.destroy();
    expect(await stored()).toEqual([]);
  }
});

test('a silent client is evicted once it holds others up, and cannot commit afterwards', async () => {
  const frozen = await client({ options: '-c idle_in_transaction_session_timeout=100' });
  await frozen.query('BEGIN; INSERT INTO rows VALUES (1)');
  expect(await stored()).toEqual([]);
  await expect(frozen.query('COMMIT')).rejects.toThrow();
  expect(await stored()).toEqual([]);
});

test('a notification reaches the client that listens', async () => {
  const listener = await client();
  await listener.query('LISTEN news');
  const heard = once(listener, 'notification');
  await (await client()).query(`SELECT pg_notify('news', $1)`, ['hello']);
  expect((await heard)[0]).toMatchObject({ channel: 'news', payload: 'hello' });
});

test('each client has its own settings', async () => {
  const clients = [
    await client({ options: '-c search_path=a' }),
    await client({ application_name: 'tool' }),
    await client(),
  ];
  await clients[1]?.query('SET search_path = b');
  const paths = [];
  for (const each of [...clients, ...clients]) paths.push((await each.query('SHOW search_path')).rows[0].search_path);
  expect(paths).toEqual(['a', 'b', 'public', 'a', 'b', 'public']);
});

test('a large value passes whole, both ways', async () => {
  const text = 'é'.repeat(2_000_000);
  expect((await (await client()).query('SELECT $1::text AS text', [text])).rows[0].text === text).toBe(true);
});

test('a wrong password, an unknown database and a web request are turned away', async () => {
  await expect(client({ connectionString: url.replace(/:\w+@/, ':wrong@') })).rejects.toMatchObject({ code: '28P01' });
  await expect(client({ connectionString: `${server.url}/two` })).rejects.toMatchObject({ code: '3D000' });
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  socket.write('POST / HTTP/1.1\r\nHost: localhost\r\n\r\n');
  await new Promise((resolve) => socket.on('close', resolve));
  expect(socket.bytesRead).toBe(0);
  expect(await stored()).toEqual([]);
});

test.skipIf(!isInstalled('psql', '--version'))(
  'psql works, and is refused the one thing that PGlite cannot do',
  async () => {
    const psql = (...commands: string[]) => {
      const running = promisify(execFile)('psql', ['-XAt', ...commands.flatMap((sql) => ['-c', sql]), url]);
      running.child.stdin?.on('error', () => {}).end('1\n');
      return running;
    };
    await expect(psql('\\copy rows from pstdin')).rejects.toThrow('COPY FROM STDIN does not work');
    expect((await psql('INSERT INTO rows VALUES (7)', '\\dt', 'TABLE rows')).stdout).toMatch(
      /public\|rows\|table.*\n7\n/,
    );
  },
);

test('dead rows are vacuumed with no background process', async () => {
  const writer = await client({ pipeline: true });
  await writer.query('INSERT INTO rows SELECT generate_series(1, 5000); DELETE FROM rows');
  const vacuums = async () => {
    await Promise.all(Array.from({ length: 100 }, () => writer.query('SELECT')));
    return (await writer.query(`SELECT vacuum_count::int FROM pg_stat_user_tables WHERE relname = 'rows'`)).rows[0]
      .vacuum_count;
  };
  await expect.poll(vacuums, patiently).toBeGreaterThan(0);
});

test('after a SIGKILL the server comes back by itself, with what was committed and no more', async () => {
  const writer = await client();
  await writer.query('INSERT INTO rows VALUES (1)');
  await writer.query('BEGIN; INSERT INTO rows VALUES (2)');
  process.kill(server.pid as number, 'SIGKILL');
  await expect.poll(stored, patiently).toEqual([1]);
});

test('messages are read whole however the bytes are cut', () => {
  const property = fc.property(fc.array(fc.string()), fc.integer({ min: 1, max: 40 }), (bodies, size) => {
    const sent = bodies.map((body) => encode('Q', body));
    const bytes = Buffer.concat(sent);
    const reader = new MessageReader();
    const read = [];
    for (let start = 0; start < bytes.length; start += size) {
      reader.add(bytes.subarray(start, start + size));
      for (let message = reader.next(true, 1000); message; message = reader.next(true, 1000)) read.push(message);
    }
    expect(read).toEqual(sent);
  });
  fc.assert(property, { seed: 1 });
});

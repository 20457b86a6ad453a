import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { passThrough } from '../../services/crash-test/adapters/adapter.ts';
import { postgresProxy } from '../../services/crash-test/adapters/postgres/proxy.ts';
import { RedisUsage } from '../../services/crash-test/adapters/redis/commands.ts';
import { redisProxy } from '../../services/crash-test/adapters/redis/proxy.ts';
import { encodeCommand } from '../../services/crash-test/adapters/redis/resp.ts';
import { encode, messagesIn, query, typeOf } from '../../shared/host/pglite/wire.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { startThrowAwayServers } from '../../shared/host/servers/throw-away.ts';

// With no fault, a conversation gets the same bytes back through a proxy as from the server itself.

/** Sends the bytes in pieces of the given sizes, waiting for no answer, and reads until the other side hangs up. */
async function converse(port, bytes, sizes = [bytes.length]) {
  const socket = connect({ port, host: '127.0.0.1', noDelay: true });
  const answer = buffer(socket);
  for (let at = 0, piece = 0; at < bytes.length && socket.writable; piece++) {
    const end = at + sizes[piece % sizes.length];
    socket.write(bytes.subarray(at, end));
    at = end;
    await nextTurn();
  }
  return answer;
}

const execute = (text, rows = 0) => [
  encode('P', `\0${text}\0\0\0`),
  encode('B', '\0\0\0\0\0\0\0\0'),
  encode('E', `\0\0\0\0${String.fromCharCode(rows)}`),
];

const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 5 });
const runs = { seed: 1, numRuns: 150 };

describe.skipIf(!hasServerBinaries())('a proxy', () => {
  let servers: Awaited<ReturnType<typeof startThrowAwayServers>>;
  const ports = {};
  const proxies = [];
  const outcomes = new Map();

  beforeAll(async () => {
    servers = await startThrowAwayServers({ backend: 'servers', postgresAuth: 'password' });
    const [postgres, redis] = [servers.postgres.url, servers.redis[0].url];
    const database = { peer: 'db', builtInWords: new Set(['as']), uncommitted: new Set() };
    const intercept = async ({ text }, deliver) => outcomes.set(text, await deliver()).get(text) !== undefined;
    proxies.push(postgresProxy({ ...database, url: postgres }, { ...passThrough, intercept }));
    proxies.push(redisProxy({ url: redis, usage: new RedisUsage(), onCommand() {}, onEffect() {} }, passThrough));
    await Promise.all(proxies.map((proxy) => once(proxy.listen(0, '127.0.0.1'), 'listening')));
    ports.postgres = { server: new URL(postgres).port, proxy: proxies[0].address().port };
    ports.redis = { server: new URL(redis).port, proxy: proxies[1].address().port };
  });
  afterAll(async () => {
    for (const proxy of proxies) proxy.close();
    await servers.close();
  });

  function postgresSession(messages) {
    const { username, password } = new URL(servers.postgres.url);
    const greeting = encode('x', `\0\x03\0\0user\0${username}\0database\0postgres\0\0`).subarray(1);
    const start = [greeting, encode('p', `${password}\0`), query('CREATE TEMP TABLE t (n int UNIQUE)')];
    return Buffer.concat([...start, ...messages, encode('S'), query('ROLLBACK; SELECT n + 0 FROM t'), encode('X')]);
  }

  test.each([
    ['INSERT INTO t VALUES (1), (2) RETURNING n', true],
    ['WITH next AS (SELECT 1 n) INSERT INTO t SELECT n FROM next RETURNING n', true],
    ['SELECT 1 UNION SELECT 2', false],
  ])('of PostgreSQL knows whether %s wrote, when only its first row is asked for', async (text, durable) => {
    await converse(ports.postgres.proxy, postgresSession(execute(text, 1)));
    expect(outcomes.get(text)).toMatchObject({ found: true, durable });
  });

  test('of PostgreSQL changes no answer', async () => {
    const sql = fc.constantFrom(
      'BEGIN',
      'COMMIT',
      'ROLLBACK',
      '',
      'SELECT n + 0 FROM t',
      'SELECT 1 / 0',
      'nonsense',
      'INSERT INTO t VALUES (1)',
      'SELECT generate_series(1, 3)',
      'COPY t TO STDOUT',
      "DO 'BEGIN RAISE NOTICE ''hello''; END'",
    );
    const end = fc.constantFrom([encode('S')], [encode('H')], [encode('H'), encode('S')]);
    const copy = fc.constantFrom('COPY t FROM STDIN', 'COPY missing FROM STDIN');
    const data = fc
      .tuple(
        fc.array(fc.constantFrom('2\n', '3', '4\n', 'x\n'), { maxLength: 3 }),
        fc.constantFrom(encode('c'), encode('f', 'no\0')),
      )
      .map(([rows, last]) => [...rows.map((row) => encode('d', row)), last]);
    const request = fc.oneof(
      sql.map((text) => [encode('S'), query(text)]),
      fc
        .tuple(fc.array(sql, { maxLength: 3 }), fc.nat(2), end)
        .map(([texts, rows, last]) => [...texts.flatMap((text) => execute(text, rows)), ...last]),
      sql.map((text) => [encode('P', `\0${text}\0\0\0`), encode('D', 'S\0'), encode('H')]),
      fc.tuple(copy, data).map(([text, rest]) => [encode('S'), query(text), ...rest]),
      fc
        .tuple(copy, fc.constantFrom('S', 'H'), data)
        .map(([text, last, rest]) => [...execute(text), encode(last), ...rest, encode('S')]),
    );
    // Each session has its own key for cancelling, and its own schema for temporary tables.
    const comparable = (bytes) =>
      [...messagesIn(bytes)]
        .filter((one) => typeOf(one) !== 'K')
        .map((one) => typeOf(one) + one.toString('latin1', 5).replace(/pg_temp_\d+/, ''));
    const property = fc.asyncProperty(fc.array(request, { maxLength: 6 }), sizes, async (requests, pieces) => {
      const bytes = postgresSession(requests.flat());
      const direct = comparable(await converse(ports.postgres.server, bytes));
      expect(direct.at(-1)).toBe('ZI');
      expect(comparable(await converse(ports.postgres.proxy, bytes, pieces))).toEqual(direct);
    });
    await fc.assert(property, runs);
  });

  test('of Redis changes no answer', async () => {
    const commands = [
      'SET k 1',
      'GET k',
      'INCR k',
      'HSET h a 1',
      'HGETALL h',
      'LPUSH k x',
      'ZADD z 1.5 m',
      'ZSCORE z m',
      'PING',
      'NONSENSE',
      'GET',
      'SUBSCRIBE a b',
      'PSUBSCRIBE c*',
      'UNSUBSCRIBE',
      'SUBSCRIBE',
      'PUBLISH other 1',
      'SELECT 1',
      'EVAL return{1,{2}} 0',
    ];
    const command = fc.constantFrom(...commands);
    const encoded = (line) => encodeCommand(...line.split(' '));
    const request = fc.oneof(
      command.map(encoded),
      command.map((line) => `${line}\r\n`),
      fc.constant('\r\n'),
      fc
        .tuple(
          fc.array(
            command.filter((line) => !line.includes('SUBSCRIBE')),
            { maxLength: 3 },
          ),
          fc.constantFrom('EXEC', 'DISCARD'),
        )
        .map(([lines, last]) => ['MULTI', ...lines, last].map(encoded).join('')),
    );
    const property = fc.asyncProperty(
      fc.constantFrom(2, 3),
      fc.array(request, { maxLength: 8 }),
      sizes,
      async (version, requests, pieces) => {
        const start = [`AUTH ${new URL(servers.redis[0].url).password}`, `HELLO ${version}`, 'FLUSHALL'].map(encoded);
        const bytes = Buffer.from([...start, ...requests, encoded('QUIT')].join(''));
        const comparable = (answer) => answer.toString().replace(/id\r\n:\d+/, '');
        const direct = comparable(await converse(ports.redis.server, bytes));
        expect(direct).toMatch(/\+OK\r\n$/);
        expect(comparable(await converse(ports.redis.proxy, bytes, pieces))).toBe(direct);
      },
    );
    await fc.assert(property, runs);
  });

  test.each([
    ['postgres', 'a greeting in HTTP', () => Buffer.from('GET / HTTP/1.1\r\n\r\n')],
    ['postgres', 'an unknown message', () => postgresSession([encode('?')])],
    ['postgres', 'a length below zero', () => postgresSession([Buffer.from('Q\xff\xff\xff\xff', 'latin1')])],
    ['postgres', 'a Bind that is cut short', () => postgresSession([encode('B', '\0\0\0\x09')])],
    ['postgres', 'an unknown message that is cut short', () => postgresSession([Buffer.from('?\0\x01\0\0')])],
    ['postgres', 'an Execute of a megabyte', () => postgresSession([Buffer.from('E\0\x10\0\0')])],
    ['redis', 'a word that is no string', () => Buffer.from('*3\r\n$3\r\nGET\r\nk\r\n')],
    ['redis', 'a length that is no number', () => Buffer.from('*x\r\n')],
    ['redis', 'a length past the limit', () => Buffer.from('*1\r\n$99999999999\r\n')],
    ['redis', 'lists without end', () => Buffer.from('*1\r\n'.repeat(15_000))],
  ])('of %s hangs up on %s, and says why', async (server, _damage, bytes) => {
    expect(String(await converse(ports[server].proxy, bytes()))).toContain('proxy cannot read this');
  });
});

import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { reachExternal } from '../../services/supervisor/backends/external.ts';
import { Client } from '../../shared/client/client.ts';
import { freePort } from '../../shared/host/processes/free-port.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { startPostgres } from '../../shared/host/servers/postgres.ts';
import type { PrivateServer } from '../../shared/host/servers/private-server.ts';
import { startRedis } from '../../shared/host/servers/redis.ts';
import { isInstalled, Program, patiently, temporaryFolder } from '../hosting/processes.ts';
import { expectSettledAndClean, networkForTest } from '../integration/support/networks.ts';
import { certify, twoBanks } from './support.ts';

// A PostgreSQL that somebody else has set up. Each setting works, or is refused at the start with its cure.

describe.skipIf(!hasServerBinaries() || process.platform === 'win32')('a hosted PostgreSQL', () => {
  const folder = temporaryFolder();
  let postgres: PrivateServer;
  let redis: PrivateServer;

  async function admin(database: string, ...statements: string[]) {
    const client = new pg.Client(postgres.url.replace(/postgres$/, database));
    await client.connect();
    try {
      await client.query('SET default_transaction_read_only = off');
      for (const statement of statements) await client.query(statement);
    } finally {
      await client.end();
    }
  }
  const sql = (...statements: string[]) => admin('defaultdb', ...statements);
  async function setOnServer(name: string, value: string) {
    const reset = () => sql(`ALTER SYSTEM RESET ${name}`, 'SELECT pg_reload_conf()');
    onTestFinished(reset);
    await sql(`ALTER SYSTEM SET ${name} = ${value}`, 'SELECT pg_reload_conf()');
    return reset;
  }
  const urlOf = (role: string, query = '') =>
    `postgres://${role}:secret@${new URL(postgres.url).host}/defaultdb${query}`;
  const start = (url: string, databasePrefix?: string) =>
    networkForTest({ network: twoBanks, backend: { postgres: url, redis: redis.url, databasePrefix } });

  beforeAll(async () => {
    postgres = await startPostgres({ directory: join(folder.path, 'postgres') });
    redis = await startRedis({ directory: join(folder.path, 'redis') });
    await admin('postgres', 'CREATE DATABASE defaultdb');
    await sql(
      'DROP DATABASE postgres',
      "CREATE ROLE owner LOGIN CREATEDB PASSWORD 'secret'",
      "CREATE ROLE tenant LOGIN PASSWORD 'secret'",
      'REVOKE EXECUTE ON FUNCTION pg_control_system() FROM PUBLIC',
    );
  });
  afterAll(async () => {
    await Promise.all([postgres?.close(), redis?.close()]);
    folder.remove();
  });

  test('works with no database named postgres, and with odd settings on the role', async () => {
    const odd = {
      DateStyle: "'SQL, DMY'",
      TimeZone: "'Asia/Kathmandu'",
      IntervalStyle: 'iso_8601',
      search_path: 'elsewhere',
      client_encoding: 'LATIN1',
      standard_conforming_strings: 'off',
      array_nulls: 'off',
      extra_float_digits: '-15',
      default_transaction_isolation: 'serializable',
      statement_timeout: '1',
      lock_timeout: '1',
      synchronous_commit: 'off',
    };
    onTestFinished(() => sql('ALTER ROLE owner RESET ALL'));
    await sql(...Object.entries(odd).map(([name, value]) => `ALTER ROLE owner SET ${name} = ${value}`));
    const network = await start(urlOf('owner'));
    const memo = "\\n 'naïve' €→😀";
    await network.transfer({ id: 'NULL', from: 'A1', to: 'bob', amount: 12.34, memo });
    await expectSettledAndClean(network);
    const [entry] = (await network.client.statement('A1')).entries;
    expect(entry).toMatchObject({ amount: '-12.34', memo, reference: 'NULL' });
    expect(Math.abs(Date.parse(entry.at) - Date.now())).toBeLessThan(600_000);
    expect((await network.client.timeline('NULL')).transfer.status).toBe('settled');
  });

  test('works in databases that were made for a role that cannot, and that publish every table', async () => {
    for (const node of ['a', 'c']) {
      await sql(`CREATE DATABASE given_${node} OWNER tenant`);
      await admin(`given_${node}`, 'CREATE PUBLICATION everything FOR ALL TABLES');
    }
    const network = await start(urlOf('tenant'), 'given_');
    await network.transfer({ from: 'A1', to: 'bob', amount: 1 });
    await expectSettledAndClean(network);
  });

  test.each([
    ['missing', [], [], /database "missing_." is missing\. Give the role CREATEDB/],
    [
      'latin',
      ["CREATE DATABASE latin_a OWNER tenant ENCODING 'LATIN1' TEMPLATE template0"],
      [],
      /encoding LATIN1.*UTF8/,
    ],
    [
      'foreign',
      ['CREATE DATABASE foreign_a'],
      ['REVOKE CREATE ON SCHEMA public FROM PUBLIC'],
      /cannot create tables.*owner/,
    ],
    [
      'taken',
      ['CREATE DATABASE taken_a OWNER tenant'],
      ['CREATE TABLE migrations (name text)'],
      /another program's tables/,
    ],
  ])('a database that will not do is refused: %s', async (name, onServer, inside, cure) => {
    await sql(...onServer);
    if (inside.length > 0) await admin(`${name}_a`, ...inside);
    await expect(start(urlOf('tenant'), `${name}_`)).rejects.toThrow(cure);
  });

  test('few connections are shared out, and too few are refused', async () => {
    await sql("CREATE ROLE frugal LOGIN CREATEDB PASSWORD 'secret' CONNECTION LIMIT 6");
    await expect(start(urlOf('frugal'), 'frugal_')).rejects.toThrow(/need 7 connections.*allows this role 6\. Raise/);
    await sql('ALTER ROLE frugal CONNECTION LIMIT 7');
    const once = new Client({ url: (await start(urlOf('frugal'), 'frugal_')).url, retryForMs: 0 });
    const useEverything = async () => {
      const { id } = await once.transfer({ from: 'A1', to: 'bob', amount: 1 });
      const [{ status }] = await Promise.all([
        once.getTransfer(id, { waitSeconds: 60 }),
        once.statement('A1'),
        once.timeline(id),
      ]);
      return [status, (await once.audit()).ok];
    };
    expect(await Promise.all(Array.from({ length: 10 }, useEverything))).toEqual(Array(10).fill(['settled', true]));
  });

  test('a name that PostgreSQL would cut short is refused', () =>
    expect(start(urlOf('owner'), 'x'.repeat(63))).rejects.toThrow('is over 63 bytes'));

  test('fsync off is refused for data that is kept', async () => {
    await setOnServer('fsync', 'off');
    const choice = { kind: 'urls', postgres: urlOf('owner'), redis: redis.url } as const;
    await expect(reachExternal(choice, true)).rejects.toThrow('Set fsync = on');
  });

  test('a passing condition is a 503 that shows in the health, and a bad request fails alone', async () => {
    const network = await start(urlOf('owner'), 'passing_');
    const once = new Client({ url: network.url, retryForMs: 0 });
    const problems = async () => (await once.health()).problems.join(' ');
    const send = (memo?: string) => once.transfer({ from: 'A1', to: 'bob', amount: 1, memo });

    const makeWritable = await setOnServer('default_transaction_read_only', 'on');
    await expect.poll(problems, patiently).toMatch(/database of C refuses to work \(it is read-only\)/);
    await expect(send()).rejects.toMatchObject({ status: 503 });
    await makeWritable();
    await expect.poll(problems, patiently).toBe('');

    await admin('passing_c', 'REVOKE UPDATE ON node FROM owner');
    await expect(send()).rejects.toMatchObject({ status: 503 });
    await expect.poll(problems, patiently).toMatch(/database of C refuses to work \(permission denied/);
    await admin('passing_c', 'GRANT UPDATE ON node TO owner', "ALTER TABLE transfers ADD CHECK (memo <> 'bad')");
    await expect.poll(problems, patiently).toBe('');

    const memos = Array.from({ length: 40 }, (_, index) => (index === 20 ? 'bad' : 'good'));
    const answers = await Promise.allSettled(memos.map(send));
    expect(answers.map(({ status }) => (status === 'fulfilled' ? 'good' : 'bad'))).toEqual(memos);
    await expectSettledAndClean(network);
    expect(await network.balance('A1')).toBe('61.00');
  });

  test.skipIf(!isInstalled('openssl', 'version'))('sslmode means what it does to psql', async () => {
    const cluster = join(folder.path, 'postgres/cluster');
    const { uid, gid } = statSync(cluster);
    for (const file of certify(join(cluster, 'server'))) chownSync(file, uid, gid);
    await setOnServer('ssl', 'on');
    await expect(start(urlOf('owner', '?sslmode=verify-full'))).rejects.toThrow(/certificate/);
    const network = await start(urlOf('owner', '?sslmode=require'));
    expect(await network.sql('C', 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')).toEqual([{ ssl: true }]);
  });

  test.skipIf(!isInstalled('pgbouncer', '--version')).each(['options', 'extra_float_digits'])(
    'PgBouncer is refused when it ignores %s',
    async (ignored) => {
      const own = temporaryFolder();
      const port = await freePort();
      chmodSync(own.path, 0o755);
      writeFileSync(join(own.path, 'users'), '"owner" "secret"\n');
      const settings = [
        `[databases]\n* = host=127.0.0.1 port=${new URL(postgres.url).port}\n[pgbouncer]`,
        `listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\npool_mode = transaction`,
        `auth_type = scram-sha-256\nauth_file = users\nignore_startup_parameters = ${ignored}\n`,
      ];
      writeFileSync(join(own.path, 'settings'), settings.join('\n'));
      const uid = process.getuid() === 0 ? Number(execFileSync('id', ['-u', 'nobody'])) : undefined;
      const pooler = new Program('pgbouncer', ['settings'], { cwd: own.path, uid });
      onTestFinished(() => pooler.stop('SIGKILL').then(own.remove));
      await pooler.printed(/process up/);
      await expect(start(`postgres://owner:secret@127.0.0.1:${port}/defaultdb`)).rejects.toThrow(/pooler.*own address/);
    },
  );
});

import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findPostgres } from '../../shared/host/servers/binaries.ts';
import { startPostgres } from '../../shared/host/servers/postgres.ts';
import type { PrivateServer } from '../../shared/host/servers/private-server.ts';
import { Unavailable } from '../../shared/model/errors.ts';
import { Database, type DatabaseOptions } from '../../shared/postgres/database.ts';
import { patiently, temporaryFolder } from '../hosting/processes.ts';

// What `Database` relies on pg and its pool for.

describe.skipIf(!findPostgres())('pg', () => {
  let folder: ReturnType<typeof temporaryFolder>;
  let server: PrivateServer;

  beforeAll(async () => {
    folder = temporaryFolder();
    server = await startPostgres({ directory: folder.path, settings: { shared_buffers: '16MB' } });
    await open().query('CREATE TABLE rows (n integer)');
  });
  afterAll(async () => {
    await Promise.all(opened.map((database) => database.close()));
    await server.close();
    folder.remove();
  });

  const opened: Database[] = [];
  function open(options: Partial<DatabaseOptions> = {}) {
    const database = new Database({ url: server.url, embedded: false, ...options });
    opened.push(database);
    return database;
  }

  test('statements that do not wait for each other leave in one write', async () => {
    const writes: string[] = [];
    const url = new URL(server.url);
    const port = Number(url.port);
    const tap = createServer((client) => {
      const onward = connect(port, url.hostname).on('error', () => {});
      client.on('data', (bytes) => writes.push(bytes.toString())).on('error', () => {});
      client.pipe(onward).pipe(client);
    });
    onTestFinished(() => void tap.close());
    await once(tap.listen(0, url.hostname), 'listening');
    url.port = String((tap.address() as AddressInfo).port);
    await open({ url: url.href }).transaction((query) => Promise.all([query('SELECT $1', ['one']), query('SELECT 2')]));
    expect(writes.slice(-2)).toEqual([expect.stringMatching(/BEGIN.*one.*SELECT 2/s), expect.stringMatching(/COMMIT/)]);
  });

  test('a time-out fails the statements behind it too, and none of the transaction is committed', async () => {
    const holder = open();
    const impatient = open({ queryTimeoutMs: 1_000, maxConnections: 1 });
    const sessionsWriting = () => holder.query(`SELECT FROM pg_locks WHERE relation = 'rows'::regclass`);
    await expect.poll(() => impatient.query('SELECT'), patiently).toHaveLength(1);
    await holder.session(async (hold) => {
      await hold('SELECT pg_advisory_lock(1)');
      const statements = ['INSERT INTO rows VALUES (1)', 'SELECT pg_advisory_lock(1)', 'INSERT INTO rows VALUES (2)'];
      const outcomes = Promise.allSettled([
        impatient.transaction((query) => Promise.all(statements.map((sql) => query(sql)))),
      ]);
      expect(await outcomes).toEqual([{ status: 'rejected', reason: expect.any(Unavailable) }]);
      // Nothing cancels the statement: its transaction stays open until the server next turns to the client.
      await expect.poll(sessionsWriting, patiently).toHaveLength(1);
      await hold('SELECT pg_advisory_unlock(1)');
    });
    await expect.poll(sessionsWriting, patiently).toEqual([]);
    expect(await holder.query('SELECT n FROM rows')).toEqual([]);
    await expect.poll(() => impatient.query('SELECT 1 AS n'), patiently).toEqual([{ n: 1 }]);
  });

  test('a statement that the driver cannot send fails its transaction, with those behind it', async () => {
    const database = open({ maxConnections: 1 });
    const unsendable = { value: 1n };
    const insert = 'INSERT INTO rows VALUES ($1)';
    await expect(
      database.transaction((query) => Promise.all([query(insert, [unsendable]), query(insert, [3])])),
    ).rejects.toThrow('BigInt');
    expect(await database.transaction((query) => query('SELECT n FROM rows'))).toEqual([]);
  });

  test('a failure that the work swallows does not pass for a commit', async () => {
    await expect(open().transaction((query) => query('SELECT 1 / 0').catch(() => {}))).rejects.toThrow('rolled back');
  });

  test('a connection that dies while it is lent is an outage, not a crash', async () => {
    const [database, operator] = [open(), open()];
    const work = database.transaction(async (query) => {
      const [session] = await query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
      await operator.query('SELECT pg_terminate_backend($1, 60000)', [session?.pid]);
    });
    await expect(work).rejects.toThrow(Unavailable);
    expect(await database.query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
  });

  test('an outage ends the work on the other connections, without a time-out for each', async () => {
    const database = open({ queryTimeoutMs: 600_000 });
    const stuck = database.query('SELECT pg_sleep(600)').catch((error) => error);
    await expect
      .poll(() => database.query(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`), patiently)
      .toHaveLength(1);
    await expect(database.query('SELECT pg_terminate_backend(pg_backend_pid())')).rejects.toThrow(Unavailable);
    expect(await stuck).toBeInstanceOf(Unavailable);
    expect(await database.query('SELECT 1 AS n')).toEqual([{ n: 1 }]);
  });

  test("settings reach the server, beside the URL's own", async () => {
    const url = `${server.url}?options=-c%20work_mem%3D7MB`;
    const shown = await open({ url, settings: { enable_seqscan: 'off' } }).query(`
      SELECT current_setting('enable_seqscan') AS own, current_setting('work_mem') AS url,
        current_setting('idle_in_transaction_session_timeout') AS safe`);
    expect(shown).toEqual([{ own: 'off', url: '7MB', safe: '5s' }]);
  });
});

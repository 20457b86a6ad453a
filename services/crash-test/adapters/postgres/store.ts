import pg from 'pg';
import type { ThrowAwayServers } from '../../../../shared/host/servers/test-servers.ts';
import type { ThrowAwayOptions } from '../../../../shared/host/servers/throw-away.ts';
import { withDatabase } from '../../../../shared/host/servers/urls.ts';
import { newPassword } from '../../../../shared/host/storage/password.ts';
import { UsageError } from '../../../../shared/model/errors.ts';
import type { CheckedCrashTest, CrashFault } from '../../definition/definition.ts';
import type { DataStore, StoreSession, Variables } from '../adapter.ts';
import { exposeAs } from '../proxy.ts';
import { passTimeIn } from './pass-time.ts';
import { postgresProxy } from './proxy.ts';
import type { RunDatabase, SetupFacts } from './snapshot.ts';
import { readDatabase } from './snapshot.ts';

// The servers never crash in a test, so nothing needs to reach the disk.
const postgresSettings = {
  fsync: 'off',
  full_page_writes: 'off',
  wal_level: 'minimal',
  max_wal_senders: 0,
  autovacuum: 'off',
  shared_buffers: '64MB',
  deadlock_timeout: '100ms',
};

const usualPort = 5432;
const embeddedName = (index: number): string => `crash_test_${index}`;

/** What this store asks of the server that is started for it. */
export function postgresNeedsOf({ databases, postgres }: CheckedCrashTest): ThrowAwayOptions {
  const embeddedDatabases = Object.keys(databases).map((_, index) => embeddedName(index));
  // SCRAM costs a new JVM a third of its start, and this password is random and never leaves the machine.
  return { postgresSettings: { ...postgresSettings, ...postgres }, postgresAuth: 'password', embeddedDatabases };
}

/** `setup` fills template databases, and each run gets copies of them. The embedded server is emptied instead. */
export class PostgresDataStore implements DataStore {
  readonly unavailableFaults: Partial<Record<CrashFault, string>>;
  readonly #variables: readonly string[];
  readonly #embedded: boolean;
  readonly #scheme: string;
  readonly #admin: pg.Pool;
  readonly #workerUrl: URL;
  readonly #setupFacts = new Map<string, SetupFacts>();
  #builtInWords: ReadonlySet<string> = new Set();
  #runs = 0;

  private constructor(test: CheckedCrashTest, { backend, postgres }: ThrowAwayServers) {
    this.#variables = Object.keys(test.databases);
    this.#embedded = backend === 'embedded';
    this.#scheme = test.scheme;
    const oneSession = 'the embedded database has one session, so install PostgreSQL';
    this.unavailableFaults = this.#embedded ? { rival: oneSession, delay: oneSession } : {};
    this.#admin = new pg.Pool({ connectionString: postgres.url }).on('error', () => {});
    // SQLAlchemy knows only the long spelling of the scheme.
    this.#workerUrl = new URL(postgres.url.replace(/^postgres:/, 'postgresql:'));
  }

  static async open(
    test: CheckedCrashTest,
    servers: ThrowAwayServers,
    unprivileged: boolean,
  ): Promise<PostgresDataStore> {
    const store = new PostgresDataStore(test, servers);
    if (store.#embedded && Object.keys(test.postgres).length > 0)
      throw new UsageError(
        'The embedded database takes no settings. Install PostgreSQL, or leave out the key postgres.',
      );
    if (store.#embedded) return store;
    const { password } = Object.assign(store.#workerUrl, { username: 'worker', password: newPassword() });
    await store.#admin.query(`CREATE ROLE worker LOGIN ${unprivileged ? '' : 'SUPERUSER'} PASSWORD '${password}'`);
    return store;
  }

  async openForSetup(): Promise<StoreSession> {
    const names = this.#variables.map((_, index) => `template_${index}`);
    for (const name of names) await this.#admin.query(`CREATE DATABASE ${name} OWNER worker`);
    const databases = await this.#connect(names);
    return this.#session(databases, async () => {
      for (const [variable, { client }] of Object.entries(databases))
        this.#setupFacts.set(variable, (await client.query(describeSetup)).rows[0]);
      await disconnect(databases);
      // PostgreSQL copies a database only while nobody is connected to it.
      for (const name of names) await this.#admin.query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
      await this.#admin.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'worker'`);
    });
  }

  async openForRun(): Promise<StoreSession> {
    if (this.#embedded) {
      const databases = await this.#connect(this.#variables.map((_, index) => embeddedName(index)));
      return this.#session(databases, () => disconnect(databases));
    }
    const run = ++this.#runs;
    const names = this.#variables.map((_, index) => `run_${run}_${index}`);
    await Promise.all(
      names.map(async (name, index) => {
        await this.#admin.query(`CREATE DATABASE ${name} TEMPLATE template_${index} OWNER worker`);
        await this.#admin.query(copySettings, [`template_${index}`, name]);
      }),
    );
    const databases = await this.#connect(names);
    return this.#session(databases, async () => {
      await disconnect(databases);
      for (const name of names) this.#admin.query(`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`).catch(() => {});
    });
  }

  close(): Promise<void> {
    return this.#admin.end();
  }

  async #connect(names: readonly string[]): Promise<Record<string, RunDatabase>> {
    const databases: Record<string, RunDatabase> = {};
    for (const [index, variable] of this.#variables.entries()) {
      const url = withDatabase(this.#workerUrl.href, names[index] ?? '');
      // A table that a worker keeps locked must not hang the tester too, and the tester must cause no serialization failure.
      const options = '-c default_transaction_isolation=read\\ committed';
      const client = new pg.Client({ connectionString: url, lock_timeout: 1_000, options, ssl: false }).on(
        'error',
        () => {},
      );
      await client.connect();
      if (this.#embedded) await client.query(dropEverything);
      if (this.#builtInWords.size === 0)
        this.#builtInWords = new Set((await client.query(listBuiltInWords)).rows.map(({ word }) => word));
      databases[variable] = {
        url,
        client,
        setUp: this.#setupFacts.get(variable) ?? { largeTables: [], transaction: '0' },
        sql: async (text, values) => [await client.query(text, values)].flat().at(-1)?.rows ?? [],
      };
    }
    return databases;
  }

  #session(databases: Record<string, RunDatabase>, close: () => Promise<void>): StoreSession {
    const all = Object.entries(databases);
    const uncommitted = new Set<object>();
    const isOnlyDatabase = all.length === 1;
    const shared = { builtInWords: this.#builtInWords, sharesSession: this.#embedded, uncommitted, isOnlyDatabase };
    const [scheme, main] = [this.#scheme, 'DATABASE_URL' in databases ? 'DATABASE_URL' : all[0]?.[0]];
    // The embedded database would end a worker's open transaction to let the tester in.
    const isInUse = (): boolean => this.#embedded && uncommitted.size > 0;
    return {
      forTest: { databases },
      async expose(sandbox, interceptor) {
        const urls: Record<string, string> = {};
        for (const [peer, { url }] of all) {
          const proxy = postgresProxy({ ...shared, url, peer, admitsAnyone: sandbox.hasOwnPorts }, interceptor);
          urls[peer] = (await exposeAs(url, proxy, sandbox)).replace(/^\w+/, scheme);
          if (peer === main) await sandbox.exposeAt(proxy, usualPort);
        }
        return { ...variablesOfDatabase(urls[main ?? ''] ?? ''), ...urls };
      },
      get hasUncommittedWrites() {
        return uncommitted.size > 0;
      },
      snapshot: async () => {
        if (isInUse()) return undefined;
        const read = all.map(([name, database]) => readDatabase(database, isOnlyDatabase ? '' : `${name}.`));
        return Promise.all(read).then((tables) => tables.flat(), unlessLocked);
      },
      async hasLockWaiter(silentForMs) {
        const found = await Promise.all(all.map(([, { sql }]) => sql(findLockWaiters, [silentForMs])));
        return found.flat().length > 0;
      },
      shiftSequences: async (by) => void (await Promise.all(all.map(([, { sql }]) => sql(shiftSequences, [by])))),
      passTime: async (byMs, fixedTimesMs) =>
        !isInUse() &&
        (await Promise.all(all.map(([, database]) => passTimeIn(database, byMs, fixedTimesMs)))).includes(true),
      close,
    };
  }
}

/** The variables by which the usual drivers and tools find one database. */
export function variablesOfDatabase(url: string): Variables {
  // SQLAlchemy allows schemes that a URL does not, such as postgresql+psycopg_async.
  const { host, hostname, port, username, password, pathname } = new URL(url.replace(/^[^:]+/, 'postgresql'));
  return {
    DATABASE_URL: url,
    JDBC_DATABASE_URL: `jdbc:postgresql://${host}${pathname}?user=${username}&password=${password}`,
    PGHOST: hostname,
    PGPORT: port,
    PGUSER: username,
    PGPASSWORD: password,
    PGDATABASE: pathname.slice(1),
  };
}

async function disconnect(databases: Record<string, RunDatabase>): Promise<void> {
  await Promise.all(Object.values(databases).map(({ client }) => client.end()));
}

/** A worker may have a table locked, or be in the middle of replacing it. */
function unlessLocked(error: { code?: string }): undefined {
  if (error.code !== '55P03' && error.code !== '42P01') throw error;
}

const listBuiltInWords = `
  SELECT word FROM pg_get_keywords()
  UNION SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace`;

const describeSetup = `
  SELECT txid_current() AS transaction,
    ARRAY(SELECT oid FROM pg_class WHERE relkind = 'r' AND pg_relation_size(oid) > 65536) AS "largeTables"`;

// A copy of a database lacks what ALTER DATABASE ... SET has said of the original.
const copySettings = `
  INSERT INTO pg_db_role_setting
  SELECT copy.oid, setrole, setconfig FROM pg_db_role_setting, pg_database AS original, pg_database AS copy
  WHERE setdatabase = original.oid AND original.datname = $1 AND copy.datname = $2`;

const dropEverything = `
  DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' LOOP
      EXECUTE format('DROP SCHEMA %I CASCADE', name);
    END LOOP;
  END $$;
  CREATE SCHEMA public`;

// Sessions take and give up locks all the time. Only one that has been silent since it was held keeps its locks.
const findLockWaiters = `
  SELECT FROM pg_stat_activity AS waiter
  JOIN pg_stat_activity AS blocker ON blocker.pid = ANY (pg_blocking_pids(waiter.pid))
  WHERE waiter.datname = current_database() AND waiter.wait_event_type = 'Lock'
    AND blocker.state_change < clock_timestamp() - $1 * interval '1 millisecond'`;

const shiftSequences = `
  SELECT setval(format('%I.%I', schemaname, sequencename), coalesce(last_value, start_value) + $1::int * increment_by)
  FROM pg_sequences WHERE coalesce(last_value, start_value) + 2.0 * $1::int * increment_by BETWEEN min_value AND max_value`;

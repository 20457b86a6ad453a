import { resolve } from 'node:path';
import { Redis } from 'ioredis';
import pg from 'pg';
import type { CheckedCrashTest, Setup, TestDatabase } from '../../../shared/input/crash-test.ts';
import { readText } from '../../../shared/input/read-text.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { withDatabase } from '../../supervisor/backends/backend.ts';
import type { Sandbox } from '../../supervisor/sandbox/sandbox.ts';
import { newPassword } from '../../supervisor/storage/password.ts';
import { exposeAs, forwardingServer } from '../wires/tap.ts';
import type { Commands } from './commands.ts';
import { embeddedName, type Servers } from './servers.ts';
import { environmentFor } from './variables.ts';

const setupWithinMs = 120_000;

export interface Database extends TestDatabase {
  readonly client: pg.Client;
  readonly seeded: Seeded;
}

/** What `setup` left, so that its rows need not all be read after every run. */
interface Seeded {
  /** Their oids. */
  readonly largeTables: readonly number[];
  readonly transaction: string;
}

interface Broker {
  readonly url: string;
  readonly client: Redis;
}

/** What one run has to itself, as `setup` left it. */
export interface RunData {
  /** By the names of their variables. */
  readonly databases: Readonly<Record<string, Database>>;
  readonly redis: Broker | undefined;
}

export interface StageOptions {
  readonly test: CheckedCrashTest;
  readonly servers: Servers;
  readonly commands: Commands;
  readonly unprivileged: boolean;
  readonly signal: AbortSignal;
}

/** Gives each run fresh data: copies of the databases that `setup` made, and an emptied Redis. */
export class Stage {
  readonly test: CheckedCrashTest;
  readonly commands: Commands;
  readonly signal: AbortSignal;
  readonly embedded: boolean;
  readonly hasRedis: boolean;
  /** How many runs can go on at once. */
  readonly lanes: number;
  builtInWords: ReadonlySet<string> = new Set();
  readonly #options: StageOptions;
  readonly #admin: pg.Pool;
  readonly #workerUrl: URL;
  readonly #brokers: (Broker | undefined)[];
  readonly #free: (Broker | undefined)[];
  readonly #waiting: ((broker: Broker | undefined) => void)[] = [];
  readonly #setupKeys: (readonly [string, Buffer])[] = [];
  readonly #seeded = new Map<string, Seeded>();
  #worlds = 0;

  constructor(options: StageOptions) {
    const { backend, postgresUrl, redisUrls } = options.servers;
    this.#options = options;
    this.test = options.test;
    this.commands = options.commands;
    this.signal = options.signal;
    this.embedded = backend === 'embedded';
    this.hasRedis = redisUrls[0] !== undefined;
    this.lanes = redisUrls.length;
    this.#admin = new pg.Pool({ connectionString: postgresUrl }).on('error', () => {});
    // SQLAlchemy knows only the long spelling.
    this.#workerUrl = new URL(postgresUrl.replace(/^postgres:/, 'postgresql:'));
    this.#brokers = redisUrls.map((url) => (url ? { url, client: new Redis(url).on('error', () => {}) } : undefined));
    this.#free = [...this.#brokers];
  }

  /** Runs `setup` once, into templates. The embedded server cannot copy a database, so there each run repeats it. */
  async prepare(): Promise<void> {
    if (this.embedded) return;
    Object.assign(this.#workerUrl, { username: 'worker', password: newPassword() });
    const rights = this.#options.unprivileged ? '' : 'SUPERUSER';
    await this.#admin.query(
      `CREATE ROLE worker LOGIN ${rights} PASSWORD ${pg.escapeLiteral(this.#workerUrl.password)}`,
    );
    const names = this.#names((index) => `template_${index}`);
    for (const name of names) await this.#admin.query(`CREATE DATABASE ${name} OWNER worker`);
    const redis = this.#brokers[0];
    await this.#onRunData(names, redis, (runData) => this.#setUp(runData));
    for (const name of names) await this.#admin.query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
    await this.#admin.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'worker'`);
    for (const key of (await redis?.client.keys('*')) ?? []) {
      this.#setupKeys.push([key, (await redis?.client.dumpBuffer(key)) as Buffer]);
    }
  }

  /** Waits for a free lane. */
  async withRunData<Result>(use: (runData: RunData) => Promise<Result>): Promise<Result> {
    const redis =
      this.#free.length > 0
        ? this.#free.pop()
        : await new Promise<Broker | undefined>((take) => this.#waiting.push(take));
    const number = ++this.#worlds;
    const names = this.#names(this.embedded ? embeddedName : (index) => `run_${number}_${index}`);
    const forEachCopy = (sql: (name: string, index: number) => string): Promise<unknown> =>
      Promise.all(this.embedded ? [] : names.map((name, index) => this.#admin.query(sql(name, index))));
    try {
      this.signal.throwIfAborted();
      await redis?.client.flushall();
      for (const [key, value] of this.#setupKeys) await redis?.client.restore(key, 0, value);
      await forEachCopy((name, index) => `CREATE DATABASE ${name} TEMPLATE template_${index} OWNER worker`);
      return await this.#onRunData(names, redis, async (runData) => {
        if (this.embedded) await this.#setUp(runData);
        return use(runData);
      });
    } finally {
      forEachCopy((name) => `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`).catch(() => {});
      const next = this.#waiting.shift();
      if (next) next(redis);
      else this.#free.push(redis);
    }
  }

  /** Runs a command whose steps are not under test. `first` is the database that it gets as `DATABASE_URL`. */
  runCommand(name: string, command: string, runData: RunData, signal: AbortSignal, first?: Database): Promise<void> {
    const variablesIn = async (sandbox: Sandbox): Promise<Record<string, string>> => {
      const reach = (url: string): Promise<string> => exposeAs(url, forwardingServer(url), sandbox);
      const databases: Record<string, string> = {};
      for (const [variable, { url }] of Object.entries(runData.databases)) databases[variable] = await reach(url);
      if (first) databases.DATABASE_URL = await reach(first.url);
      return environmentFor(this.test, { databases, redis: runData.redis && (await reach(runData.redis.url)) });
    };
    return this.commands.run(name, command, variablesIn, signal);
  }

  async close(): Promise<void> {
    for (const broker of this.#brokers) broker?.client.disconnect();
    await this.#admin.end();
  }

  #names(nameOf: (index: number) => string): string[] {
    return Object.keys(this.test.databases).map((_, index) => nameOf(index));
  }

  async #onRunData<Result>(
    names: string[],
    redis: Broker | undefined,
    use: (runData: RunData) => Promise<Result>,
  ): Promise<Result> {
    const databases = Object.fromEntries(
      Object.keys(this.test.databases).map((variable, index): [string, Database] => {
        const url = withDatabase(this.#workerUrl.href, names[index] ?? '');
        // A table that a worker keeps locked must not hang the tester too.
        const client = new pg.Client({ connectionString: url, lock_timeout: 1_000, ssl: false }).on('error', () => {});
        return [
          variable,
          {
            url,
            client,
            seeded: this.#seeded.get(variable) ?? { largeTables: [], transaction: '0' },
            sql: async (text, values) => [await client.query(text, values)].flat().at(-1)?.rows ?? [],
          },
        ];
      }),
    );
    try {
      await Promise.all(Object.values(databases).map(({ client }) => client.connect()));
      return await use({ databases, redis });
    } finally {
      await Promise.all(Object.values(databases).map(({ client }) => client.end()));
    }
  }

  async #setUp(runData: RunData): Promise<void> {
    for (const [variable, database] of Object.entries(runData.databases)) {
      if (this.embedded) await database.sql(dropEverything);
      const words = await database.sql(builtInWords);
      this.builtInWords = new Set(words.map(({ word }) => String(word)));
      for (const step of this.test.databases[variable] ?? []) await this.#runSetup(step, database, runData);
      if (!this.embedded) this.#seeded.set(variable, (await database.client.query(describeSeeded)).rows[0]);
    }
  }

  async #runSetup(step: Setup, database: Database, runData: RunData): Promise<void> {
    if ('call' in step) return void (await step.call(database));
    if ('run' in step) {
      const signal = AbortSignal.any([
        this.signal,
        AbortSignal.timeout(this.test.timeoutMs ? this.test.timeoutMs * 10 : setupWithinMs),
      ]);
      return this.runCommand('setup', step.run, runData, signal, database);
    }
    const sql = 'sql' in step ? step.sql : await readText(resolve(this.test.folder, step.file));
    await database.sql(sql).catch(({ message, position }: pg.DatabaseError) => {
      const line = position ? `:${[...sql].slice(0, Number(position)).join('').split('\n').length}` : '';
      const needsPsql = /^\\|\bFROM stdin;|\bCONCURRENTLY\b/m.test(sql);
      const hint = needsPsql ? ' If this is a script for psql, write {run: psql -f FILE}.' : '';
      throw new UsageError(`${'file' in step ? step.file : 'setup'}${line}: ${message}.${hint}`);
    });
  }
}

const builtInWords = `
  SELECT word FROM pg_get_keywords()
  UNION SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace`;

const describeSeeded = `
  SELECT txid_current() AS transaction,
    ARRAY(SELECT oid FROM pg_class WHERE relkind = 'r' AND pg_relation_size(oid) > 65536) AS "largeTables"`;

const dropEverything = `
  DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' LOOP
      EXECUTE format('DROP SCHEMA %I CASCADE', name);
    END LOOP;
  END $$;
  CREATE SCHEMA public`;

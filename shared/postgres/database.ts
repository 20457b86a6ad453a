import pg from 'pg';
import { Unavailable } from '../model/errors.ts';
import type { Logger } from '../runtime/logger.ts';

export interface DatabaseOptions {
  readonly url: string;
  /** True for PGlite. All its clients share one session, where names of prepared statements would collide. */
  readonly embedded: boolean;
  readonly log?: Logger | undefined;
  readonly maxConnections?: number;
  readonly queryTimeoutMs?: number;
  /** Server settings for each connection. */
  readonly settings?: Readonly<Record<string, string>>;
}

/** SQL that is run often enough to be worth preparing. */
export interface NamedSql {
  readonly name: string;
  readonly text: string;
}

/** SQL with a time-out of its own, because it may take longer than other queries. */
interface SlowSql {
  readonly text: string;
  readonly timeoutMs: number;
}

type Sql = string | NamedSql | SlowSql;

/** Runs one statement. Statements sent without waiting for each other share one round trip, and run in order. */
export type Query = <Row = Record<string, unknown>>(sql: Sql, values?: unknown[]) => Promise<Row[]>;

type SessionWork<Result> = (query: Query) => Promise<Result>;

/** Settings that every connection sets for itself, because a server, a database or a role may have other defaults. */
const pinnedSettings = {
  synchronous_commit: 'on',
  search_path: 'public',
  client_encoding: 'UTF8',
  DateStyle: 'ISO',
  IntervalStyle: 'postgres',
  extra_float_digits: '1',
  standard_conforming_strings: 'on',
  array_nulls: 'on',
  // Turn off the server's time-outs. The client sets one for each query, and a migration may need hours.
  statement_timeout: '0',
  lock_timeout: '0',
  // If a process freezes inside a transaction, the server ends it, so that another worker can get its locks.
  idle_in_transaction_session_timeout: '5s',
  jit: 'off',
  // A marker by which a connection can check that these settings have arrived, since a connection pooler may drop them.
  'queuebank.pinned': 'on',
};

/** The URL to give pg. It carries our settings, and its `sslmode` means what it does to `psql`. */
export function connectionStringOf(url: string, settings: DatabaseOptions['settings'] = {}): string {
  const address = new URL(url);
  const flags = Object.entries({ ...pinnedSettings, ...settings }).map(([name, value]) => `-c ${name}=${value}`);
  // pg would let the URL's own `options` replace ours.
  address.searchParams.set('options', [...address.searchParams.getAll('options'), ...flags].join(' '));
  // `no-verify` is a mode of the pg driver alone, which psql does not know.
  if (address.searchParams.get('sslmode') !== 'no-verify') address.searchParams.set('uselibpqcompat', 'true');
  return address.href;
}

/** A connection pool that discards a connection after any error. Outages are thrown as `Unavailable`. */
export class Database {
  /** Whether the latest query or transaction reached the server. */
  up = true;
  readonly #pool: pg.Pool;
  readonly #embedded: boolean;
  /** Every open connection, whether in use or idle. */
  readonly #connections = new Set<pg.PoolClient>();

  constructor({ url, embedded, log, maxConnections = 4, queryTimeoutMs = 15_000, settings }: DatabaseOptions) {
    this.#embedded = embedded;
    this.#pool = new pg.Pool({
      connectionString: connectionStringOf(url, settings),
      max: maxConnections,
      pipeline: true,
      idleTimeoutMillis: 0,
      connectionTimeoutMillis: Math.min(queryTimeoutMs, 5_000),
      query_timeout: queryTimeoutMs,
    });
    // Without a listener on the pool and on each client, a lost connection would end the process.
    const lost = (error: Error): void => log?.debug({ err: error }, 'a database connection was lost');
    this.#pool
      .on('error', lost)
      .on('connect', (client) => this.#connections.add(client.on('error', lost)))
      .on('remove', (client) => this.#connections.delete(client));
  }

  readonly query: Query = (sql, values) => this.session((query) => query(sql, values));

  /** Lends one connection. If `work` throws, any transaction that it began is rolled back. */
  session<Result>(work: SessionWork<Result>): Promise<Result> {
    return this.#borrow((client) => work(this.#queryOn(client)));
  }

  /** Everything that `work` reads is from one instant. */
  snapshot<Result>(work: SessionWork<Result>): Promise<Result> {
    return this.#within('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', work);
  }

  /** Runs `work` in a transaction. If this throws `Unavailable`, the transaction may still have committed. */
  transaction<Result>(work: SessionWork<Result>): Promise<Result> {
    return this.#within('BEGIN ISOLATION LEVEL READ COMMITTED', work);
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  #within<Result>(begin: string, work: SessionWork<Result>): Promise<Result> {
    return this.#borrow(async (client) => {
      const query = this.#queryOn(client);
      const [, result] = await Promise.all([query(begin), work(query)]);
      const { command } = await client.query('COMMIT').catch(rethrowOutage);
      if (command !== 'COMMIT') throw new Error('The transaction was rolled back');
      return result;
    });
  }

  async #borrow<Result>(work: (client: pg.PoolClient) => Promise<Result>): Promise<Result> {
    let client: pg.PoolClient | undefined;
    try {
      client = await this.#connect();
      const result = await work(client);
      client.release();
      this.up = true;
      return result;
    } catch (error) {
      // Destroying the connection rolls back, and keeps the next borrower from committing what was abandoned.
      client?.release(true);
      this.up = !(error instanceof Unavailable) || statementCodes.test(sqlStateOf(error) ?? '');
      // If one connection has timed out, the others are probably dead too. They are closed now, so that each does not
      // cost another time-out.
      if (client && !this.up && this.#connections.has(client)) this.#dropConnections();
      throw error;
    }
  }

  #dropConnections(): void {
    for (const { connection } of this.#connections) connection.stream.destroy();
    this.#connections.clear();
  }

  async #connect(): Promise<pg.PoolClient> {
    for (;;) {
      const client = await this.#pool.connect().catch((error) => {
        throw outage(error);
      });
      if (this.#connections.has(client)) return client;
      client.release(true);
    }
  }

  #queryOn(client: pg.PoolClient): Query {
    return async <Row>(sql: Sql, values: unknown[] = []) => {
      // Statements sent in the same tick leave in one write, which wakes the server once.
      const socket = client.connection.stream;
      if (socket.writableCorked === 0) {
        socket.cork();
        process.nextTick(() => socket.uncork());
      }
      const { rows } = await client.query({ ...this.#configOf(sql), values }).catch(rethrowOutage);
      return rows as Row[];
    };
  }

  #configOf(sql: Sql): pg.QueryConfig & { query_timeout?: number } {
    if (typeof sql === 'string') return { text: sql };
    if ('timeoutMs' in sql) return { text: sql.text, query_timeout: sql.timeoutMs };
    return this.#embedded ? { text: sql.text } : sql;
  }
}

/**
 * The SQLSTATE codes that mean trouble at the server, and not a mistake in our SQL: connections, read-only mode, idle
 * sessions, conflicts, privileges, resources, locks, an operator's orders, and failures of the disk or of PostgreSQL.
 */
const outageCodes = /^(?:08|25006|25P0[34]|40|42501|53|55|57|58|XX)/;
/** The outage codes that concern only one statement, so that the pool's other connections can be kept. */
const statementCodes = /^(?:40|42501|53[12]00|55P03|57014)/;

function rethrowOutage(error: NodeJS.ErrnoException): never {
  if (error instanceof pg.DatabaseError && !outageCodes.test(error.code ?? '')) throw error;
  throw outage(error);
}

function outage(error: NodeJS.ErrnoException): Unavailable {
  const what = error instanceof pg.DatabaseError ? 'says no' : 'is out of reach';
  return new Unavailable(`The database ${what} (${error.message || error.code}).`, { cause: error });
}

/** The SQLSTATE code of an error, or of the error behind an `Unavailable`. */
export function sqlStateOf(error: unknown): string | undefined {
  const said = error instanceof Unavailable ? error.cause : error;
  return said instanceof pg.DatabaseError ? said.code : undefined;
}

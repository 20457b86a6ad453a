import pg from 'pg';
import type { Logger } from '../logger.ts';
import { Unavailable } from '../unavailable.ts';

export interface DatabaseOptions {
  readonly url: string;
  /** PGlite has one session for all clients, so statements there go unnamed. */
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

/** SQL that may take longer than the rest. */
interface SlowSql {
  readonly text: string;
  readonly timeoutMs: number;
}

type Sql = string | NamedSql | SlowSql;

/** Statements sent without waiting for each other share one round trip, and run in order. */
export type Query = <Row = Record<string, unknown>>(sql: Sql, values?: unknown[]) => Promise<Row[]>;

type Work<Result> = (query: Query) => Promise<Result>;

const safeSettings = {
  synchronous_commit: 'on',
  // A frozen worker must not keep the node's lock from a second one.
  idle_in_transaction_session_timeout: '5s',
  jit: 'off',
};

/** A pool that never lends a connection in an unknown state. Outages are thrown as `Unavailable`. */
export class Database {
  /** Whether the last use reached the server. */
  up = true;
  readonly #pool: pg.Pool;
  readonly #embedded: boolean;
  /** Lent or idle. */
  readonly #connections = new Set<pg.PoolClient>();

  constructor({ url, embedded, log, maxConnections = 4, queryTimeoutMs = 15_000, settings }: DatabaseOptions) {
    this.#embedded = embedded;
    // pg would let the URL's own `options` replace ours.
    const address = new URL(url);
    const flags = Object.entries({ ...safeSettings, ...settings }).map(([name, value]) => `-c ${name}=${value}`);
    address.searchParams.set('options', [...address.searchParams.getAll('options'), ...flags].join(' '));
    this.#pool = new pg.Pool({
      connectionString: address.href,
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
  session<Result>(work: Work<Result>): Promise<Result> {
    return this.#borrow((client) => work(this.#queryOn(client)));
  }

  /** Everything that `work` reads is from one instant. */
  snapshot<Result>(work: Work<Result>): Promise<Result> {
    return this.#within('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', work);
  }

  /** If this throws `Unavailable`, the transaction may still have committed. */
  transaction<Result>(work: Work<Result>): Promise<Result> {
    return this.#within('BEGIN ISOLATION LEVEL READ COMMITTED', work);
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  #within<Result>(begin: string, work: Work<Result>): Promise<Result> {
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
      this.up = !(error instanceof Unavailable);
      // Whatever silenced this connection may have silenced the rest, and each would cost a time-out to find out.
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
        throw sqlStateOf(error) === notAcceptingConnections ? outage(error) : rethrowOutage(error);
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

/** Connection failures, shutdowns, lack of resources, and a session ended for idling. */
const outageCodes = /^(?:08|53|57|25P03)/;
/** In answer to a connection: an operator has closed this database for the time being. */
const notAcceptingConnections = '55000';

function rethrowOutage(error: NodeJS.ErrnoException): never {
  if (error instanceof pg.DatabaseError && !outageCodes.test(error.code ?? '')) throw error;
  throw outage(error);
}

function outage(error: NodeJS.ErrnoException): Unavailable {
  return new Unavailable(`The database is out of reach (${error.message || error.code}).`, { cause: error });
}

export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

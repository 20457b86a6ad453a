import type { NetworkControl } from '../../shared/control/network-control.ts';
import type { Histories } from '../../shared/history/history.ts';
import { Unavailable } from '../../shared/model/errors.ts';
import type { NodeId } from '../../shared/model/network.ts';
import { Database, sqlStateOf } from '../../shared/postgres/database.ts';
import { PostgresHistory } from '../../shared/postgres/history.ts';
import { byIndex } from '../../shared/postgres/postgres-store.ts';
import { Silence } from '../../shared/runtime/silence.ts';

/** PostgreSQL's error codes for a missing database and a missing table: the node has not created them yet. */
const notCreatedStates = ['3D000', '42P01'];
/** A database that takes longer than this to fail is marked as silent, so that later reads fail without waiting. */
const silentAfterMs = 1_000;
const probeWithinMs = 4_000;

export class DatabaseUnreachable extends Unavailable {
  readonly node: NodeId;

  constructor(node: NodeId, cause: unknown) {
    super(`The database of ${node} does not answer.`, { cause });
    this.node = node;
  }
}

/** Connections for reading every node's database. A node may see only its own, but the console is not a node. */
export class NodeDatabases {
  readonly #databases: ReadonlyMap<NodeId, { database: Database; silence: Silence }>;

  constructor({ databaseUrls, embedded, poolSize = 2 }: NetworkControl, queryTimeoutMs: number) {
    const maxConnections = Math.min(poolSize, 2);
    const open = (url: string): { database: Database; silence: Silence } => {
      const database = new Database({ url, embedded, queryTimeoutMs, maxConnections, settings: byIndex });
      return { database, silence: new Silence(() => database.query({ text: 'SELECT', timeoutMs: probeWithinMs })) };
    };
    this.#databases = new Map([...databaseUrls].map(([node, url]) => [node, open(url)]));
  }

  /** Throws `DatabaseUnreachable` if the database is down or slow, and without a long wait if it timed out before. */
  async read<Result>(node: NodeId, work: (database: Database) => Promise<Result>): Promise<Result> {
    const opened = this.#databases.get(node);
    if (!opened) throw new Error(`There is no node ${node}`);
    if (await opened.silence.lasts()) throw new DatabaseUnreachable(node, undefined);
    const startedAtMs = performance.now();
    try {
      return await work(opened.database);
    } catch (error) {
      if (error instanceof Unavailable && performance.now() - startedAtMs > silentAfterMs) opened.silence.notice();
      const unreachable = error instanceof Unavailable || notCreatedStates.includes(sqlStateOf(error) ?? '');
      throw unreachable ? new DatabaseUnreachable(node, error) : error;
    }
  }

  readonly histories: Histories = (node, work) =>
    this.read(node, (database) => database.snapshot((query) => work(new PostgresHistory(query))));

  async close(): Promise<void> {
    await Promise.all([...this.#databases.values()].map(({ database }) => database.close()));
  }
}

/** An error handler for `.catch()` that gives undefined if a database is down, so the rest of an answer survives. */
export function blankIfUnreachable(error: unknown): undefined {
  if (error instanceof DatabaseUnreachable) return undefined;
  throw error;
}

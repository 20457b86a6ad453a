import type { Histories } from '../../shared/history/history.ts';
import type { NodeId } from '../../shared/model/network.ts';
import type { NetworkControl } from '../../shared/runtime/network-control.ts';
import { Database, sqlStateOf } from '../../shared/runtime/postgres/database.ts';
import { PostgresHistory } from '../../shared/runtime/postgres/history.ts';
import { byIndex } from '../../shared/runtime/postgres/postgres-store.ts';
import { Unavailable } from '../../shared/runtime/unavailable.ts';

/** The node has yet to create its database, or its tables. */
const notCreatedStates = ['3D000', '42P01'];

export class DatabaseUnreachable extends Unavailable {
  readonly node: NodeId;

  constructor(node: NodeId, cause: unknown) {
    super(`The database of ${node} does not answer.`, { cause });
    this.node = node;
  }
}

/** The console is not a node, so it may look into every node's database. It only ever reads. */
export class NodeDatabases {
  readonly #databases: ReadonlyMap<NodeId, Database>;

  constructor({ databaseUrls, embedded }: NetworkControl, queryTimeoutMs: number) {
    const open = (url: string): Database =>
      new Database({ url, embedded, queryTimeoutMs, maxConnections: 2, settings: byIndex });
    this.#databases = new Map([...databaseUrls].map(([node, url]) => [node, open(url)]));
  }

  /** Throws `DatabaseUnreachable` if the database is down or slow. */
  async read<Result>(node: NodeId, work: (database: Database) => Promise<Result>): Promise<Result> {
    const database = this.#databases.get(node);
    if (!database) throw new Error(`There is no node ${node}`);
    try {
      return await work(database);
    } catch (error) {
      const unreachable = error instanceof Unavailable || notCreatedStates.includes(sqlStateOf(error) ?? '');
      throw unreachable ? new DatabaseUnreachable(node, error) : error;
    }
  }

  readonly histories: Histories = (node, work) =>
    this.read(node, (database) => database.snapshot((query) => work(new PostgresHistory(query))));

  async close(): Promise<void> {
    await Promise.all([...this.#databases.values()].map((database) => database.close()));
  }
}

/** For `catch`, where a database that is down should leave a blank and not fail the whole answer. */
export function blankIfUnreachable(error: unknown): undefined {
  if (error instanceof DatabaseUnreachable) return undefined;
  throw error;
}

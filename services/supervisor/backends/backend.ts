import type { BrokerSettings } from '../../../shared/control/node-process.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { PostgresSettings } from '../servers/postgres.ts';
import type { PrivateServer } from '../servers/private-server.ts';

/** Where a network keeps its databases and its broker. */
export type BackendChoice =
  | { readonly kind: 'embedded' }
  | { readonly kind: 'servers'; readonly postgresSettings?: PostgresSettings }
  | ExternalServers;

export interface ExternalServers {
  readonly kind: 'urls';
  readonly postgres: string;
  readonly redis: string;
  readonly databasePrefix?: string;
  /** How long PostgreSQL may take to answer at the start. Redis is never waited for. */
  readonly patienceMs?: number;
}

/** Databases and a broker that are ready for nodes. */
export interface Backend {
  databaseUrl(node: NodeId): string;
  /** The database from which the nodes' are created, if that is not `postgres`. */
  readonly serverDatabase?: string;
  readonly broker: BrokerSettings;
  /** A password file for `psql`, if the password is one that we made up. */
  readonly passwordFile?: string;
  /** The same for `redis-cli`. It holds only the password. */
  readonly brokerPasswordFile?: string;
  readonly servers?: { readonly postgres: PrivateServer; readonly redis: PrivateServer };
  close(): Promise<void>;
}

export const defaultDatabasePrefix = 'queuebank_';

/** Nothing else uses a broker that we started ourselves. */
export const privateNamespace = 'queuebank';

export function databaseName(node: NodeId, prefix = defaultDatabasePrefix): string {
  return `${prefix}${node.toLowerCase()}`;
}

export function withDatabase(serverUrl: string, database: string): string {
  const url = new URL(serverUrl);
  url.pathname = `/${database}`;
  return url.href;
}

/** A URL by which to reach the server itself. Hosted ones often have no database named `postgres`. */
export function serverUrl(url: string): string {
  return new URL(url).pathname.length > 1 ? url : withDatabase(url, 'postgres');
}

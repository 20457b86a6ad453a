import type { BrokerSettings } from '../../../shared/control/node-process.ts';
import type { PostgresSettings } from '../../../shared/host/servers/postgres.ts';
import type { PrivateServer } from '../../../shared/host/servers/private-server.ts';
import { parseUrl, postgresUrls, withDatabase } from '../../../shared/host/servers/urls.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import type { NodeId } from '../../../shared/model/network.ts';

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
  readonly waitLimitMs?: number;
}

/** Databases and a broker that are ready for nodes. */
export interface Backend {
  databaseUrl(node: NodeId): string;
  /** The database from which the nodes' are created, if that is not `postgres`. */
  readonly serverDatabase?: string;
  /** How many connections the server allows, if it is not ours to set. */
  readonly connectionLimit?: number;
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

/** PostgreSQL cuts a longer name short, and two nodes could then share a database. */
const maxNameBytes = 63;

export function databaseName(node: NodeId, prefix = defaultDatabasePrefix): string {
  const name = `${prefix}${node.toLowerCase()}`;
  if (Buffer.byteLength(name) <= maxNameBytes) return name;
  throw new UsageError(`The database name ${name} is over ${maxNameBytes} bytes. Give the network a shorter name.`);
}

/** A URL by which to reach the server itself. Hosted ones often have no database named `postgres`. */
export function serverUrl(url: string): string {
  return parseUrl(url, postgresUrls).pathname.length > 1 ? url : withDatabase(url, 'postgres');
}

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
  /** The existing database to connect to for CREATE DATABASE, if that is not `postgres`. */
  readonly serverDatabase?: string;
  /** How many connections the server allows. Set only for the user's own server, whose limit we cannot raise. */
  readonly connectionLimit?: number;
  readonly broker: BrokerSettings;
  /** A password file for `psql`, if the password is one that we made up. */
  readonly passwordFile?: string;
  /** A password file for `redis-cli`, if we made up the password. It holds nothing but the password. */
  readonly brokerPasswordFile?: string;
  readonly servers?: { readonly postgres: PrivateServer; readonly redis: PrivateServer };
  close(): Promise<void>;
}

export const defaultDatabasePrefix = 'queuebank_';

/** A fixed prefix for the broker's keys is enough when we started the broker, since no other network uses it. */
export const privateNamespace = 'queuebank';

/** PostgreSQL cuts a longer name short, and two nodes could then share a database. */
const maxNameBytes = 63;

export function databaseName(node: NodeId, prefix = defaultDatabasePrefix): string {
  const name = `${prefix}${node.toLowerCase()}`;
  if (Buffer.byteLength(name) <= maxNameBytes) return name;
  throw new UsageError(`The database name ${name} is over ${maxNameBytes} bytes. Give the network a shorter name.`);
}

/** A URL for administering the server. A database in the URL is kept, as hosted servers often lack `postgres`. */
export function serverUrl(url: string): string {
  return parseUrl(url, postgresUrls).pathname.length > 1 ? url : withDatabase(url, 'postgres');
}

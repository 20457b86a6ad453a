import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { UsageError } from '../model/errors.ts';
import { genesis } from '../model/genesis.ts';
import type { AccountOpening, NetworkDefinition, NodeId } from '../model/network.ts';
import type { Changes } from '../model/store.ts';
import { Database, type DatabaseOptions, type Query, sqlStateOf } from './database.ts';
import { currentFormat, migrate, storedFormat } from './migrate.ts';
import { checkDatabase, refuseIfLasting } from './requirements.ts';
import { inChunks, writesOf } from './save.ts';
import { compareNetworkFile, recordNetworkFile } from './stored-network.ts';

const noSuchDatabase = '3D000';
/** The error codes that a process gets if another has just created the same database. */
const alreadyCreated = ['42P04', '23505'];

interface Destination extends DatabaseOptions {
  /** An existing database on the same server, to connect to for CREATE DATABASE. */
  readonly serverDatabase?: string | undefined;
}

/** Long time-outs, since inserting a million accounts takes a while, and a second process must wait for that. */
const patient = { queryTimeoutMs: 300_000, settings: { idle_in_transaction_session_timeout: '60s' } };

async function using<Result>(options: DatabaseOptions, work: (database: Database) => Promise<Result>): Promise<Result> {
  const database = new Database({ ...options, ...patient });
  try {
    return await work(database).catch(refuseIfLasting);
  } finally {
    await database.close();
  }
}

/**
 * Creates, migrates and seeds a node's database, each at most once however many processes try. Returns the accounts
 * that were added to the network file since the last start, which the clearing bank still has to open.
 */
export async function prepareDatabase(
  options: Destination,
  definition: NetworkDefinition,
  id: NodeId,
): Promise<AccountOpening[]> {
  let found = 0;
  const prepare = async (query: Query): Promise<AccountOpening[]> => {
    await checkDatabase(query);
    found = await migrate(query, options.log);
    return (await compareNetworkFile(query, definition, id)) ?? seed(query, definition, id);
  };
  const added = await using(options, async (database) => {
    try {
      return await database.transaction(prepare);
    } catch (error) {
      if (sqlStateOf(error) !== noSuchDatabase) throw error;
      await createDatabase(options);
      return database.transaction(prepare);
    }
  });
  const outcome = found === 0 ? 'the database is set up' : 'the data is migrated';
  if (found < currentFormat) options.log?.info({ format: currentFormat }, outcome);
  return added;
}

/** Throws a `UsageError` if the network file contradicts what this node has stored. Writes nothing. */
export async function checkStoredNetwork(
  options: DatabaseOptions,
  definition: NetworkDefinition,
  id: NodeId,
): Promise<void> {
  try {
    await using(options, (database) =>
      database.session(async (query) => {
        await checkDatabase(query);
        if ((await storedFormat(query)) > 0) await compareNetworkFile(query, definition, id);
      }),
    );
  } catch (error) {
    if (sqlStateOf(error) !== noSuchDatabase) throw error;
  }
}

async function seed(query: Query, definition: NetworkDefinition, id: NodeId): Promise<[]> {
  const { node, links, accounts, listings } = genesis(definition, id, randomUUID());
  const save = (rows: Partial<Changes>): Promise<unknown> =>
    Promise.all(writesOf(rows).map((write) => query(...write)));
  await save({ node, links });
  for (const chunk of inChunks(accounts)) await save({ accounts: chunk });
  for (const chunk of inChunks(listings)) await save({ listings: chunk });
  await recordNetworkFile(query, definition, id);
  return [];
}

async function createDatabase({ serverDatabase = 'postgres', ...options }: Destination): Promise<void> {
  const url = new URL(options.url);
  const name = pg.escapeIdentifier(decodeURIComponent(url.pathname.slice(1)));
  url.pathname = `/${serverDatabase}`;
  // The server's default locale may be incompatible with UTF8. The locale C works with every encoding.
  const create = `CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'UTF8' LC_COLLATE 'C' LC_CTYPE 'C'`;
  await using({ ...options, url: url.href }, (server) =>
    server.query(create).catch((error) => {
      if (sqlStateOf(error) === '42501') {
        throw new UsageError(
          `The database ${name} is missing. Give the role CREATEDB, or create it with that role as owner.`,
        );
      }
      if (!alreadyCreated.includes(sqlStateOf(error) ?? '')) throw error;
    }),
  );
}

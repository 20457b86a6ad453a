import { UsageError } from '../model/errors.ts';
import { type Query, sqlStateOf } from './database.ts';

// What queuebank needs of a PostgreSQL and cannot set for its own connections.

const oldestVersion = 13;

const serverFacts = `
  SELECT current_setting('server_version_num')::int / 10000 AS version, pg_is_in_recovery() AS "isStandby",
         current_setting('fsync')::boolean AS fsync, current_setting('port') AS port,
         has_function_privilege('pg_control_system()', 'EXECUTE') AS "showsIdentity"`;

const databaseFacts = `
  SELECT current_database() AS name, current_user AS role, current_setting('server_encoding') AS encoding,
         current_setting('queuebank.pinned', true) IS NOT NULL AS "isPinned",
         (SELECT has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE')
          FROM pg_namespace WHERE nspname = 'public') AS "mayCreate",
         (SELECT count(*) FILTER (WHERE tablename IN ('migrations', 'network_file')) = 2
                 OR count(*) FILTER (WHERE tablename IN ('migrations', 'node', 'accounts', 'entries', 'transfers')) = 0
          FROM pg_tables WHERE schemaname = 'public') AS "isOursOrEmpty",
         to_regclass('public.network_file') IS NOT NULL AS "isSetUp"`;

type ServerFacts = Record<string, string | number | boolean | null>;

const behindPooler =
  'A pooler such as PgBouncer stands before PostgreSQL, and does not pass on the settings that keep commits safe. ' +
  "Give the server's own address and port.";

/** Throws if the server is unsuitable. Returns an id that is unique to the server, if this role may read it. */
export async function checkServer(query: Query, durable: boolean): Promise<string | undefined> {
  const [[server = {}], [database = {}]] = await Promise.all([
    query<ServerFacts>(serverFacts),
    query<ServerFacts>(databaseFacts),
  ]);
  if (!database.isPinned) throw new UsageError(behindPooler);
  if (Number(server.version) < oldestVersion) {
    throw new UsageError(`PostgreSQL ${server.version} is too old. Use ${oldestVersion} or later.`);
  }
  if (server.isStandby) throw new UsageError("This PostgreSQL is a read-only standby. Give its primary's address.");
  if (durable && !server.fsync) {
    throw new UsageError(
      'This PostgreSQL has fsync off, so a power cut would lose accepted transfers. Set fsync = on.',
    );
  }
  if (!server.showsIdentity) return undefined;
  const [control] = await query<ServerFacts>('SELECT system_identifier::text AS id FROM pg_control_system()');
  return `${control?.id}:${server.port}`;
}

/** Throws if a node's database is unsuitable, as one that somebody else has created may be. */
export async function checkDatabase(query: Query): Promise<void> {
  const [{ name, role, encoding, isPinned, mayCreate, isOursOrEmpty, isSetUp } = {}] =
    await query<ServerFacts>(databaseFacts);
  if (!isPinned) throw new UsageError(behindPooler);
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new UsageError(
      `The database ${name} has the encoding ${encoding}, which cannot hold every memo. Make it with UTF8.`,
    );
  }
  if (!isOursOrEmpty) {
    throw new UsageError(`The database ${name} holds another program's tables. Choose other databases with --name.`);
  }
  if (!mayCreate && !isSetUp) {
    const cure = mayCreate === null ? 'Create that schema' : `Make ${role} the database's owner, or grant it that`;
    throw new UsageError(`The role ${role} cannot create tables in the schema public of ${name}. ${cure}.`);
  }
}

/** Turns login and permission errors into a `UsageError`, because at start-up, waiting and retrying will not help. */
export function refuseIfLasting(error: unknown): never {
  const state = sqlStateOf(error) ?? '';
  const { message = '' } = ((error as Error).cause ?? error) as Error;
  if (message.includes('unsupported startup parameter')) throw new UsageError(behindPooler);
  if (state.startsWith('28'))
    throw new UsageError(`PostgreSQL refused: ${message}. Check the URL's user and password.`);
  if (state === '42501')
    throw new UsageError(`PostgreSQL refused: ${message}. The role must own its databases and tables.`);
  throw error;
}

import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseUrl, postgresUrls, redisUrls, withDatabase } from '../../../shared/host/servers/urls.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { claimName, reclaimWithinMs } from '../../../shared/postgres/claim.ts';
import { Database, sqlStateOf } from '../../../shared/postgres/database.ts';
import { checkServer, refuseIfLasting } from '../../../shared/postgres/requirements.ts';
import { type Backend, databaseName, defaultDatabasePrefix, type ExternalServers, serverUrl } from './backend.ts';

const connectTimeoutMs = 3_000;
const defaultWaitLimitMs = 20_000;
const retryAfterMs = 250;
const noSuchDatabase = '3D000';

const allowedConnections = `
  SELECT least(nullif(rolconnlimit, -1),
               current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int) AS allowed
  FROM pg_roles WHERE rolname = session_user`;

export interface ExternalBackend extends Backend {
  /** The name of this network's folder in the data directory. */
  readonly home: string;
}

/** Checks that the user's own servers will do, and that no other network is running on these databases. */
export async function reachExternal(
  choice: ExternalServers,
  durable: boolean,
  onWaiting?: (line: string) => void,
  stop?: () => unknown,
): Promise<ExternalBackend> {
  const { postgres, redis, databasePrefix = defaultDatabasePrefix, waitLimitMs = defaultWaitLimitMs } = choice;
  const postgresAddress = addressOf(parseUrl(postgres, postgresUrls));
  const redisAddress = addressOf(parseUrl(redis, redisUrls));
  const cluster = await awaitCluster(serverUrl(postgres), postgresAddress, { waitLimitMs, durable }, onWaiting);
  // Each start gets a random namespace in Redis, so that a network that runs on a copy of these databases cannot take
  // this one's jobs.
  const broker = { url: redis, namespace: `queuebank-${randomBytes(8).toString('hex')}` };
  const { checkRedis } = await import('../../../shared/bullmq/requirements.ts');
  await checkRedis(broker, redisAddress).catch((error) => {
    if (error instanceof UsageError) throw error;
    onWaiting?.(
      `${cannotConnect(`Redis at ${redisAddress}`, error)} Transfers are accepted, and settle once it answers.`,
    );
  });
  const release = await claimName(serverUrl(postgres), databasePrefix, () => {
    onWaiting?.(
      `Another network took the databases ${databasePrefix}* during an outage, so this one's nodes have stopped.`,
    );
    void stop?.();
  });
  if (!release) {
    throw new UsageError(
      `Another network is running on the databases ${databasePrefix}* at ${postgresAddress}. ` +
        'Stop it, or give this one databases of its own with --name.',
    );
  }
  // Name the data folder after the server's own id and the prefix, so it does not depend on how the URL is spelled.
  const digest = createHash('sha256').update(`${cluster.identity} ${databasePrefix}`).digest('hex');
  return {
    databaseUrl: (node) => withDatabase(postgres, databaseName(node, databasePrefix)),
    serverDatabase: new URL(serverUrl(postgres)).pathname.slice(1),
    connectionLimit: cluster.connectionLimit,
    broker,
    home: `queuebank-${digest.slice(0, 12)}`,
    close: async () => release(),
  };
}

/** The host and port of a URL, which are safe to show because they leave out the password. */
function addressOf({ host }: URL): string {
  return host || 'its local socket';
}

function cannotConnect(server: string, error: NodeJS.ErrnoException): string {
  return `Cannot connect to ${server} (${error.message || error.code}).`;
}

/** Waits until PostgreSQL answers, and checks it. The `identity` in the result is unique to that server. */
async function awaitCluster(
  url: string,
  address: string,
  { waitLimitMs, durable }: { waitLimitMs: number; durable: boolean },
  onWaiting?: (line: string) => void,
): Promise<{ identity: string; connectionLimit: number | undefined }> {
  const deadlineMs = performance.now() + waitLimitMs;
  const server = new Database({ url, embedded: false, queryTimeoutMs: connectTimeoutMs, maxConnections: 1 });
  try {
    for (let attempt = 0; ; attempt++) {
      try {
        const identity = await checkServer(server.query, durable).catch(refuseIfLasting);
        const [role] = await server.query<{ allowed: number }>(allowedConnections);
        if (attempt > 0) await sleep(reclaimWithinMs);
        return { identity: identity ?? address, connectionLimit: role?.allowed };
      } catch (error) {
        if (error instanceof UsageError) throw error;
        const line = cannotConnect(`PostgreSQL at ${address}`, ((error as Error).cause ?? error) as Error);
        if (sqlStateOf(error) === noSuchDatabase)
          throw new UsageError(`${line} End the URL with a database that exists.`);
        if (/SASL|SSL|certificate/.test(line) || performance.now() >= deadlineMs) throw new UsageError(line);
        if (attempt === 0) onWaiting?.(`${line} Waiting up to ${waitLimitMs / 1000} s for it.`);
        await sleep(retryAfterMs);
      }
    }
  } finally {
    void server.close();
  }
}

import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { NodeId } from '../../../shared/model/network.ts';
import { Refusal } from '../../../shared/model/refusal.ts';
import { claimName } from '../../../shared/runtime/postgres/claim.ts';
import { type Backend, databaseName, defaultDatabasePrefix, type ExternalServers, withDatabase } from './backend.ts';

const connectTimeoutMs = 3_000;
const defaultPatienceMs = 20_000;
const retryAfterMs = 250;
const stillStarting = '57P03';

export interface ExternalBackend extends Backend {
  /** The name of this network's folder in the data directory. */
  readonly home: string;
  /** Once the nodes have ended. What a Redis that is down keeps does no harm. */
  removeQueues(nodes: readonly NodeId[]): Promise<void>;
}

/** Checks that the user's own servers answer, and that no other network is running on these databases. */
export async function reachExternal(
  choice: ExternalServers,
  onWaiting?: (line: string) => void,
): Promise<ExternalBackend> {
  const { postgres, redis, databasePrefix = defaultDatabasePrefix, patienceMs = defaultPatienceMs } = choice;
  const postgresAddress = addressOf(postgres, ['postgres:', 'postgresql:'], 'postgres://user:password@host:5432');
  const redisAddress = addressOf(redis, ['redis:', 'rediss:'], 'redis://host:6379');
  const cluster = await awaitCluster(postgres, postgresAddress, patienceMs, onWaiting);
  await pingRedis(redis).catch((error) => {
    const line = cannotConnect(`Redis at ${redisAddress}`, error);
    if (error.name === 'ReplyError') throw new Refusal(line);
    onWaiting?.(`${line} Transfers are accepted, and settle once it answers.`);
  });
  const release = await claimName(serverUrl(postgres), databasePrefix);
  if (!release) {
    throw new Refusal(
      `Another network is running on the databases ${databasePrefix}* at ${postgresAddress}. ` +
        'Stop it, or give this one databases of its own with --name.',
    );
  }
  // A copy of the databases is like them in everything, so only chance can keep its jobs apart from theirs.
  const broker = { url: redis, namespace: `queuebank-${randomBytes(8).toString('hex')}` };
  // The same databases get the same folder, however their URL is spelled, and no others do.
  const digest = createHash('sha256').update(`${cluster} ${databasePrefix}`).digest('hex');
  return {
    databaseUrl: (node) => withDatabase(postgres, databaseName(node, databasePrefix)),
    broker,
    home: `queuebank-${digest.slice(0, 12)}`,
    async removeQueues(nodes) {
      const { wipeBroker } = await import('../../../shared/runtime/broker/wipe.ts');
      await wipeBroker(broker, nodes).catch(() => {});
    },
    close: async () => release(),
  };
}

function serverUrl(url: string): string {
  return new URL(url).pathname.length > 1 ? url : withDatabase(url, 'postgres');
}

/** The part of a URL that is safe to show. A URL that does not parse is not shown at all. */
function addressOf(url: string, protocols: readonly string[], example: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  // An @ further on means that a / ? or # cut the password short, and part of it now passes for the host.
  if (!parsed || !protocols.includes(parsed.protocol) || `${parsed.pathname}${parsed.hash}`.includes('@')) {
    throw new Refusal(`Expected a URL like ${example}, with any special characters in the password percent-encoded.`);
  }
  return parsed.host || 'its local socket';
}

function cannotConnect(server: string, error: NodeJS.ErrnoException): string {
  return `Cannot connect to ${server} (${error.message || error.code}).`;
}

async function awaitCluster(
  url: string,
  address: string,
  patienceMs: number,
  onWaiting?: (line: string) => void,
): Promise<string> {
  const deadlineMs = performance.now() + patienceMs;
  for (let attempt = 0; ; attempt++) {
    try {
      return await identifyCluster(url);
    } catch (error) {
      const line = cannotConnect(`PostgreSQL at ${address}`, error as Error);
      const saidNo =
        error instanceof pg.DatabaseError ? error.code !== stillStarting : /SASL|SSL|certificate/.test(line);
      if (saidNo || performance.now() >= deadlineMs) throw new Refusal(line);
      if (attempt === 0) onWaiting?.(`${line} Waiting up to ${patienceMs / 1000} s for it.`);
      await sleep(retryAfterMs);
    }
  }
}

async function identifyCluster(url: string): Promise<string> {
  const client = new pg.Client({
    connectionString: serverUrl(url),
    connectionTimeoutMillis: connectTimeoutMs,
    query_timeout: connectTimeoutMs,
  });
  client.on('error', () => {});
  try {
    await client.connect();
    const { rows } = await client.query(
      `SELECT system_identifier || ':' || current_setting('port') AS identity FROM pg_control_system()`,
    );
    return rows[0].identity;
  } finally {
    void client.end();
  }
}

async function pingRedis(url: string): Promise<void> {
  const { Redis } = await import('ioredis');
  const redis = new Redis(url, {
    connectTimeout: connectTimeoutMs,
    commandTimeout: connectTimeoutMs,
    retryStrategy: null,
  });
  try {
    // The event carries the cause; the command would only say that the connection closed.
    await new Promise((resolve, reject) => redis.on('error', reject).ping().then(resolve, reject));
  } finally {
    redis.disconnect();
  }
}

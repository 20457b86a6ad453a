import { join } from 'node:path';
import { UsageError } from '../../model/errors.ts';
import { startEmbedded } from '../pglite/start.ts';
import { assemble } from '../processes/assemble.ts';
import { removeDirectory, temporaryDirectory } from '../processes/reaper.ts';
import { findPostgres, findRedis, notInstalled } from './binaries.ts';
import type { PostgresSettings } from './postgres.ts';
import { startPostgres } from './postgres.ts';
import { startRedis } from './redis.ts';
import type { ServerBackend, TestServer, ThrowAwayServers } from './test-servers.ts';

// The one way to start servers whose data is erased afterwards. The test kit, the crash tester and the labs use it.

export interface ThrowAwayOptions {
  /** Default: the machine's own programs, else containers, else the embedded database. */
  readonly backend?: ServerBackend | undefined;
  /** If true, starting fails without Redis. Otherwise a Redis is started only if one is available. */
  readonly needsRedis?: boolean;
  /** How many Redis servers to start from the machine's own program. The other backends have one. */
  readonly redisCount?: number;
  readonly postgresSettings?: PostgresSettings;
  readonly postgresAuth?: 'password';
  /** The embedded server cannot create a database later, so these are made at its start. */
  readonly embeddedDatabases?: readonly string[];
}

export async function startThrowAwayServers(options: ThrowAwayOptions): Promise<ThrowAwayServers> {
  const { backend: wanted, needsRedis = false } = options;
  const lacksRedis = needsRedis && !findRedis();
  if (wanted === 'containers' || (!wanted && (lacksRedis || !findPostgres()))) {
    try {
      return await (await import('./containers.ts')).startContainers(options.postgresSettings);
    } catch (error) {
      if (wanted || !(error instanceof UsageError)) throw error;
    }
  }
  if (lacksRedis) throw missingServer('Redis');
  if (wanted === 'servers' && !findPostgres()) throw missingServer('PostgreSQL');
  return startOnThisMachine(wanted ?? backendOnThisMachine(), options);
}

/** The best backend that needs no Docker. */
export const backendOnThisMachine = (): 'servers' | 'embedded' => (findPostgres() ? 'servers' : 'embedded');

export function missingServer(server: 'PostgreSQL' | 'Redis'): UsageError {
  return notInstalled(server, 'start Docker and install testcontainers');
}

function startOnThisMachine(backend: ServerBackend, options: ThrowAwayOptions): Promise<ThrowAwayServers> {
  const { postgresSettings: settings, postgresAuth: auth, embeddedDatabases = [] } = options;
  const redisCount = !findRedis() ? 0 : backend === 'embedded' ? 1 : (options.redisCount ?? 1);
  return assemble(async (defer, close) => {
    const folder = await temporaryDirectory();
    defer(() => removeDirectory(folder));
    const directory = join(folder, 'postgres');
    const starting = [
      backend === 'embedded'
        ? startEmbedded(
            directory,
            embeddedDatabases.map((name) => ({ name })),
          )
        : startPostgres({ directory, settings, auth, throwAway: true }),
      ...Array.from({ length: redisCount }, () => startRedis({ directory: join(folder, 'redis') })),
    ];
    defer(() => Promise.allSettled(starting.map(async (server) => (await server).close())));
    const [postgres, ...redis] = await Promise.all(starting);
    return { backend, postgres: postgres as TestServer, redis, close };
  });
}

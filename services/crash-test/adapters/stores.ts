import { join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { startEmbedded } from '../../supervisor/backends/embedded.ts';
import { findPostgres, findRedis, notInstalled } from '../../supervisor/servers/binaries.ts';
import { startContainers } from '../../supervisor/servers/containers.ts';
import { startPostgres } from '../../supervisor/servers/postgres.ts';
import { startRedis } from '../../supervisor/servers/redis.ts';
import { removeDirectory, temporaryDirectory } from '../../supervisor/servers/throw-away.ts';
import type { CheckedCrashTest } from '../definition/definition.ts';

export type CrashTestBackend = 'servers' | 'containers' | 'embedded';

/** Servers that were started for one crash test, and so may be erased. */
export interface Servers {
  readonly backend: CrashTestBackend;
  readonly postgresUrl: string;
  /** One for each run that can go on at once, since a Redis has nothing like a database of one's own. */
  readonly redisUrls: readonly (string | undefined)[];
  close(): Promise<void>;
}

// The servers never crash, so nothing need reach the disk.
const settings = {
  fsync: 'off',
  full_page_writes: 'off',
  wal_level: 'minimal',
  max_wal_senders: 0,
  autovacuum: 'off',
  shared_buffers: '64MB',
  deadlock_timeout: '100ms',
};

// SCRAM costs a new JVM a third of its start, and this password is random and never leaves the loopback.
const auth = 'password';

export const embeddedName = (index: number): string => `crash_test_${index}`;

/** The machine's own binaries, else containers, else the embedded database. */
export async function startServersFor(
  test: CheckedCrashTest,
  slots: number,
  wanted?: CrashTestBackend,
): Promise<Servers> {
  const lacksRedis = test.work.some(({ kind }) => kind === 'job') && !findRedis();
  if (wanted === 'containers' || (!wanted && (lacksRedis || !findPostgres()))) {
    try {
      const { postgres, redis, dispose } = await startContainers();
      return { backend: 'containers', postgresUrl: postgres.url, redisUrls: [redis.url], close: dispose };
    } catch (error) {
      if (wanted || !(error instanceof UsageError)) throw error;
    }
  }
  if (lacksRedis) throw missing('Redis');
  if (wanted === 'servers' && !findPostgres()) throw missing('PostgreSQL');

  const backend = wanted ?? (findPostgres() ? 'servers' : 'embedded');
  const directory = await temporaryDirectory();
  const home = join(directory, 'postgres');
  const redisCount = backend === 'embedded' ? 1 : slots;
  const starting = [
    backend === 'embedded'
      ? startEmbedded(
          home,
          Object.keys(test.databases).map((_, index) => ({ name: embeddedName(index) })),
        )
      : startPostgres({ directory: home, settings, auth, throwAway: true }),
    ...Array.from({ length: redisCount }, () =>
      findRedis() ? startRedis({ directory: join(directory, 'redis') }) : undefined,
    ),
  ];
  const close = async (): Promise<void> => {
    await Promise.allSettled(starting.map(async (server) => (await server)?.close()));
    await removeDirectory(directory);
  };
  try {
    const [postgresUrl = '', ...redisUrls] = (await Promise.all(starting)).map((server) => server?.url);
    return { backend, postgresUrl, redisUrls, close };
  } catch (error) {
    await close();
    throw error;
  }
}

export function missing(server: 'PostgreSQL' | 'Redis'): UsageError {
  return notInstalled(server, 'start Docker and install testcontainers');
}

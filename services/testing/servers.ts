import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openServers } from '../supervisor/backends/servers.ts';
import type { ServerUrls } from './options.ts';

export interface TestServer {
  /** Includes the password, and stays the same across restarts. */
  readonly url: string;
  /** SIGKILL. It stays down until `start`. */
  crash(): Promise<void>;
  /** Resolves once it takes connections. */
  start(): Promise<void>;
  /** Crashes it and starts it again. */
  restart(): Promise<void>;
}

export interface TestServers {
  readonly postgres: TestServer;
  readonly redis: TestServer;
  /** Pass this as the `backend` of each network that is to share the servers. */
  readonly urls: ServerUrls;
  dispose(): Promise<void>;
}

export function temporaryDirectory(): Promise<string> {
  return mkdtemp(join(tmpdir(), 'queuebank-'));
}

export function removeDirectory(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}

/** Starts an empty PostgreSQL and an empty Redis, from the machine's binaries or in containers. */
export async function startServers(kind: 'servers' | 'containers'): Promise<TestServers> {
  const servers =
    kind === 'servers' ? await startBinaries() : await (await import('./containers.ts')).startContainers();
  return { ...servers, urls: { postgres: servers.postgres.url, redis: servers.redis.url } };
}

async function startBinaries(): Promise<Omit<TestServers, 'urls'>> {
  const directory = await temporaryDirectory();
  try {
    const backend = await openServers(directory);
    const { postgres, redis } = backend.servers as NonNullable<typeof backend.servers>;
    return { postgres, redis, dispose: () => backend.close().finally(() => removeDirectory(directory)) };
  } catch (error) {
    await removeDirectory(directory);
    throw error;
  }
}

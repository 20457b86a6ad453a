import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openServers } from '../supervisor/backends/servers.ts';
import { discard, entrust, startReaper } from '../supervisor/processes/reaper.ts';
import type { TestServers } from './options.ts';

/** It is removed even if this process is interrupted or killed before it calls `removeDirectory`. */
export async function temporaryDirectory(): Promise<string> {
  await startReaper();
  const path = await mkdtemp(join(tmpdir(), 'queuebank-'));
  await entrust({ type: 'directory', path });
  return path;
}

export function removeDirectory(path: string): Promise<void> {
  return discard({ type: 'directory', path });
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

import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestServers } from '../../testing/options.ts';
import { privateUrl } from '../backends/backend.ts';
import { openServers } from '../backends/servers.ts';
import { assemble } from '../processes/assemble.ts';
import { discard, entrust, startReaper } from '../processes/reaper.ts';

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
  const postgres = privateUrl(servers.postgres.url, new URL(servers.postgres.url).pathname.slice(1));
  return { ...servers, urls: { postgres, redis: servers.redis.url } };
}

function startBinaries(): Promise<Omit<TestServers, 'urls'>> {
  return assemble(async (defer, dispose) => {
    const directory = await temporaryDirectory();
    defer(() => removeDirectory(directory));
    const { servers, close } = await openServers(directory, { throwAway: true });
    defer(close);
    return { ...servers, dispose };
  });
}

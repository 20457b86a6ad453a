import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import type { NodeId } from '../../../shared/model/network.ts';
import type { EmbeddedSettings } from '../embedded/main.ts';
import { createMissingDatabases, engineFlags } from '../embedded/template.ts';
import { forkProgram } from '../processes/child.ts';
import { freePort, loopback } from '../processes/free-port.ts';
import { PrivateServer } from '../servers/private-server.ts';
import { newPassword, writePsqlPassword } from '../storage/password.ts';
import { type Backend, databaseName, privateNamespace, withDatabase } from './backend.ts';

const brokerDatabase = 'broker';

/** Starts one process that serves the named PGlite databases in `directory`, as PostgreSQL would. */
export async function startEmbedded(
  directory: string,
  databases: readonly string[],
  durable = false,
): Promise<PrivateServer> {
  await mkdir(directory, { recursive: true });
  await createMissingDatabases(directory, databases, durable);
  const settings: EmbeddedSettings = { directory, databases, durable, port: await freePort(), password: newPassword() };
  const server = new PrivateServer({
    name: 'PGlite',
    url: `postgres://queuebank:${settings.password}@${loopback}:${settings.port}`,
    logFile: join(directory, 'pglite.log'),
    spawn() {
      const child = forkProgram('supervisor/embedded/main.js', 'pipe', engineFlags);
      child.stdin?.on('error', () => {}).end(JSON.stringify(settings));
      return child;
    },
    readyLine: /ready to accept connections/,
    busyLine: /EADDRINUSE/,
    stopSignal: 'SIGTERM',
  });
  await server.start();
  return server;
}

export async function openEmbedded(home: string, nodes: readonly NodeId[], durable: boolean): Promise<Backend> {
  const server = await startEmbedded(
    join(home, 'databases'),
    [...nodes.map((node) => databaseName(node)), brokerDatabase],
    durable,
  );
  const brokerUrl = withDatabase(server.url, brokerDatabase);
  await migrateBroker(brokerUrl).catch(async (error) => {
    await server.close();
    throw error;
  });
  return {
    databaseUrl: (node) => withDatabase(server.url, databaseName(node)),
    broker: { url: brokerUrl, namespace: privateNamespace },
    passwordFile: await writePsqlPassword(join(home, 'pgpass'), new URL(server.url).password),
    close: () => server.close(),
  };
}

/** Once, here, so that no node has to when it starts or restarts. */
export async function migrateBroker(url: string): Promise<void> {
  const { runMigrations } = await import('bullmq');
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  await runMigrations(client).finally(() => client.end());
}

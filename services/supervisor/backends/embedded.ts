import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import type { EmbeddedSettings } from '../embedded/main.ts';
import { createDatabases, type EmbeddedDatabase, engineFlags, forgetTemplates } from '../embedded/template.ts';
import { assemble } from '../processes/assemble.ts';
import { forkProgram } from '../processes/child.ts';
import { freePort, loopback } from '../processes/free-port.ts';
import { PrivateServer } from '../servers/private-server.ts';
import { lockDirectory, lockPatienceMs } from '../storage/lock.ts';
import { newPassword, writePsqlPassword } from '../storage/password.ts';
import { type Backend, databaseName, privateNamespace, privateUrl } from './backend.ts';

const brokerDatabase = 'broker';
const logName = 'pglite.log';

/** Starts one process that serves these PGlite databases in `directory`, and makes those that are missing. */
export async function startEmbedded(directory: string, databases: readonly EmbeddedDatabase[]): Promise<PrivateServer> {
  await mkdir(directory, { recursive: true });
  const missing = databases.filter(({ name }) => !existsSync(join(directory, name)));
  for (let firstTry = true; ; firstTry = false) {
    try {
      await createDatabases(directory, missing);
      return await serve(directory, databases);
    } catch (error) {
      // Nothing has been written to them, and they may be copies of a template that has been damaged.
      await Promise.all(missing.map(({ name }) => erase(join(directory, name))));
      const lacking = (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (!firstTry || !(lacking || missing.some(({ name }) => name === unopenedIn(error)))) throw error;
      await forgetTemplates(directory);
    }
  }
}

function unopenedIn(error: unknown): string | undefined {
  return /cannot open the database (\S+):/.exec((error as Error).message)?.[1];
}

function erase(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

async function serve(directory: string, databases: readonly EmbeddedDatabase[]): Promise<PrivateServer> {
  const settings: EmbeddedSettings = { directory, databases, port: await freePort(), password: newPassword() };
  const server = new PrivateServer({
    name: 'PGlite',
    url: `postgres://queuebank:${settings.password}@${loopback}:${settings.port}`,
    logFile: join(directory, logName),
    spawn() {
      const child = forkProgram('supervisor/embedded/main.js', 'pipe', engineFlags);
      child.stdin?.on('error', () => {}).end(JSON.stringify(settings));
      return child;
    },
    readyLine: /ready to accept connections/,
    busyLine: /EADDRINUSE/,
    stopSignal: 'SIGTERM',
    abortSignal: 'SIGKILL',
  });
  await server.start();
  return server;
}

export async function openEmbedded(
  home: string,
  nodes: readonly NodeId[],
  durable: boolean,
  log: Logger,
): Promise<Backend> {
  const directory = join(home, 'databases');
  const databases: EmbeddedDatabase[] = [
    ...nodes.map((node) => ({ name: databaseName(node), template: 'node' as const, durable })),
    { name: brokerDatabase, template: 'broker' },
  ];
  await forgetBroker(directory);
  const server = await startEmbedded(directory, databases).catch((error) => {
    const name = unopenedIn(error);
    const node = nodes.find((id) => databaseName(id) === name);
    if (node === undefined || !existsSync(join(directory, databaseName(node)))) throw error;
    throw new UsageError(
      `The database of ${node} cannot be opened. Unless the disk is full, ${join(directory, databaseName(node))} ` +
        'is damaged. Put back a copy of the data directory. Or move that folder away and start again: ' +
        `"queuebank rebuild" then restores any bank but the clearing bank. More is in ${join(directory, logName)}.`,
    );
  });
  server.log = log;
  return assemble(async (defer, close) => {
    defer(() => server.close());
    return {
      databaseUrl: (node) => privateUrl(server.url, databaseName(node)),
      broker: { url: privateUrl(server.url, brokerDatabase), namespace: privateNamespace },
      passwordFile: await writePsqlPassword(join(home, 'pgpass'), new URL(server.url).password),
      close,
    };
  });
}

/** Senders resend whatever the broker forgets. So it starts afresh, and no damage to its folder can matter. */
async function forgetBroker(directory: string): Promise<void> {
  if (!existsSync(directory)) return;
  const unlock = await lockDirectory(directory, lockPatienceMs);
  await erase(join(directory, brokerDatabase)).finally(unlock);
}

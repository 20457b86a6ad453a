import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { erase, logName, startEmbedded, unopenedIn } from '../../../shared/host/pglite/start.ts';
import type { EmbeddedDatabase } from '../../../shared/host/pglite/template.ts';
import { assemble } from '../../../shared/host/processes/assemble.ts';
import { privateUrl } from '../../../shared/host/servers/urls.ts';
import { lockDirectory, lockWaitLimitMs } from '../../../shared/host/storage/lock.ts';
import { writePsqlPassword } from '../../../shared/host/storage/password.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import { type Backend, databaseName, privateNamespace } from './backend.ts';

const brokerDatabase = 'broker';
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

/** Erases the broker's database, so damage to it cannot block a start. That is safe: senders resend lost messages. */
async function forgetBroker(directory: string): Promise<void> {
  if (!existsSync(directory)) return;
  const unlock = await lockDirectory(directory, lockWaitLimitMs);
  await erase(join(directory, brokerDatabase)).finally(unlock);
}

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { noSuch } from '../../../shared/api/suggest.ts';
import { assemble } from '../../../shared/host/processes/assemble.ts';
import { refuseToListen } from '../../../shared/http/guards.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { type NodeId, nodesOf } from '../../../shared/model/network.ts';
import { writeDefinition } from '../../../shared/runtime/definition-file.ts';
import { createLogger } from '../../../shared/runtime/logger.ts';
import { NodeKeeper } from '../nodes/node-keeper.ts';
import { NodeProcesses } from '../nodes/node-processes.ts';
import { nodeUrl, portVariable, readContainerSettings } from './environment.ts';
import { serveKeeper } from './keeper-server.ts';

const oldPassword =
  ' A database keeps the POSTGRES_PASSWORD of its first start.' +
  ' Use that one again, or erase the data with "docker compose down --volumes".';

/**
 * The main process of a node's container. The node is its child, because a container's first process
 * ignores a SIGKILL from inside, and something has to be left to start the node again.
 */
export async function keepNodeInContainer(id: NodeId): Promise<{ close(): Promise<void> }> {
  const { definition, broker, host, port, token, logLevel } = await readContainerSettings();
  if (!nodesOf(definition).includes(id)) throw new UsageError(noSuch('node', id, nodesOf(definition)));
  const databaseUrl = nodeUrl('DATABASE_URL', id);
  const keeperPort = portVariable('KEEPER_PORT');

  return assemble(async (defer, close) => {
    const folder = await mkdtemp(join(tmpdir(), 'queuebank-'));
    defer(() => rm(folder, { recursive: true, force: true }));
    const definitionFile = join(folder, 'network.bin');
    await writeDefinition(definitionFile, definition);
    const processes = new NodeProcesses('inherit');
    const settings = { id, definitionFile, databaseUrl, embedded: false, broker, host, port, token, logLevel };
    const log = createLogger('supervisor', logLevel);
    const keeper = new NodeKeeper(settings, processes, log);
    const server = serveKeeper(keeper, { host, token, log });
    defer(() => Promise.all([server.close(), processes.close(), keeper.close()]));

    await server.listen({ host, port: keeperPort }).catch((error) => refuseToListen(error, host, keeperPort));
    await keeper.open().catch((error: Error) => {
      if (error.message.includes('password authentication failed')) error.message += oldPassword;
      throw error;
    });
    return { close };
  });
}

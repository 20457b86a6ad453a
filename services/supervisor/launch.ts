import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import type { NetworkControl } from '../../shared/control/network-control.ts';
import type { NodeSettings } from '../../shared/control/node-process.ts';
import { assemble, type Defer } from '../../shared/host/processes/assemble.ts';
import { loopback } from '../../shared/host/processes/free-port.ts';
import { discard, removeAtExit, startReaper } from '../../shared/host/processes/reaper.ts';
import { flushWayTo, renameDurably } from '../../shared/host/storage/durability.ts';
import { claimDirectory, lockDirectory } from '../../shared/host/storage/lock.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { defaultNetwork, type NetworkDefinition, type NodeId, nodesOf } from '../../shared/model/network.ts';
import { checkStoredNetwork } from '../../shared/postgres/prepare.ts';
import { readDefinition, writeDefinition } from '../../shared/runtime/definition-file.ts';
import { createLogger } from '../../shared/runtime/logger.ts';
import type { Backend, BackendChoice } from './backends/backend.ts';
import { openEmbedded } from './backends/embedded.ts';
import { reachExternal } from './backends/external.ts';
import { openServers } from './backends/servers.ts';
import { checkCapacity, connectionsFor, poolSizeFor } from './capacity.ts';
import { makeHome, openLog } from './data-directory.ts';
import { controlNetwork } from './nodes/control.ts';
import { NodeKeeper } from './nodes/node-keeper.ts';
import { NodeProcesses } from './nodes/node-processes.ts';

export interface LaunchOptions {
  /** The network to run. The default is the one that the stored data was made with, or else the built-in one. */
  readonly definition?: NetworkDefinition | undefined;
  readonly dataDirectory: string;
  readonly backend: BackendChoice;
  /** Set if the data will be erased at the end, so that it need not be flushed to survive a power cut. */
  readonly throwAway?: boolean;
  /** The path of a module whose default export replaces some of the protocol's handlers. */
  readonly handlersModule?: string | undefined;
  /** If set, the nodes require this bearer token of their callers. */
  readonly token?: string | undefined;
  readonly logLevel?: string | undefined;
  /** Told, in one line, why the start takes long: a server does not answer yet, or the network is large. */
  readonly onWaiting?: (line: string) => void;
  /** Changes what one node is told, for example to send its connections through a proxy. */
  readonly adjustNode?: (settings: NodeSettings) => NodeSettings | Promise<NodeSettings>;
}

export interface RunningNetwork
  extends NetworkControl,
    Pick<Backend, 'servers' | 'passwordFile' | 'brokerPasswordFile'> {
  /** The logs of the nodes and their supervisor, as JSON lines. */
  readonly logFile: string;
  /** Starts a second process for a node, on the same database and queues. It is stopped with the network. */
  startSecondWorker(node: NodeId, changes?: Partial<NodeSettings>): Promise<NodeKeeper>;
  /** Ends every process within five seconds, and keeps the data. */
  close(): Promise<void>;
}

const startsAtOnce = 16;

/** Starts databases, broker and nodes, and resolves once every node takes requests. A failure leaves nothing running. */
export function launchNetwork(options: LaunchOptions): Promise<RunningNetwork> {
  return assemble((defer, close) => launch(options, defer, close)).catch((error) => {
    if (!['ENOSPC', 'EDQUOT'].includes(error.code)) throw error;
    throw new UsageError(`The disk of ${options.dataDirectory} is full. Free some space, and start again.`);
  });
}

async function launch(options: LaunchOptions, defer: Defer, close: () => Promise<void>): Promise<RunningNetwork> {
  const { backend: choice, throwAway } = options;
  const dataDirectory = resolve(options.dataDirectory);
  const external =
    choice.kind === 'urls' ? await reachExternal(choice, !throwAway, options.onWaiting, close) : undefined;
  if (external) defer(() => external.close());
  const homeName = external?.home ?? choice.kind;
  const definitionFile = join(dataDirectory, homeName, 'network.bin');
  if (options.definition) await checkRoomFor(options.definition, definitionFile, choice);
  const home = await makeHome(dataDirectory, homeName);
  // With external servers, a lock in PostgreSQL already keeps a second network off the same databases, so several
  // networks may share this directory.
  defer(external ? (await claimDirectory(dataDirectory)).unlock : await lockDirectory(dataDirectory));

  const definition = options.definition ?? (await storedDefinition(definitionFile));
  const nodes = nodesOf(definition);
  const poolSize = poolSizeFor(nodes.length, external?.connectionLimit);
  if (nodes.length > startsAtOnce) options.onWaiting?.(`Starting ${nodes.length} nodes takes a while.`);

  const logFile = join(home, 'nodes.log');
  const output = await openLog(logFile);
  const logLevel = options.logLevel ?? 'info';
  const log = createLogger('supervisor', logLevel, output.fd);
  defer(() => {
    // Logging stops before the file is closed, because the system may give its descriptor to another file.
    log.level = 'silent';
    return output.close();
  });
  const processes = new NodeProcesses(output.fd, await startReaper());
  defer(() => processes.close());
  // The nodes load their code while the databases open.
  processes.prepare(Math.min(nodes.length, startsAtOnce));

  const backend: Backend =
    external ??
    (await (choice.kind === 'servers'
      ? openServers(home, {
          settings: { max_connections: connectionsFor(nodes.length), ...choice.postgresSettings },
          throwAway,
          log,
        })
      : openEmbedded(home, nodes, !throwAway, log)));
  const queues = { type: 'queues', broker: backend.broker, nodes } as const;
  defer(() => (external ? discard(queues) : backend.close()));
  if (external) await removeAtExit(queues);
  const embedded = choice.kind === 'embedded';
  const databaseUrls = new Map(nodes.map((node) => [node, backend.databaseUrl(node)]));

  // Hundreds of nodes that all started at once would starve each other past their time-outs.
  const limit = pLimit(startsAtOnce);
  // Check the network file against every database first, so that a file that one rejects changes none of them.
  await limit.map(databaseUrls, ([node, url]) => checkStoredNetwork({ url, embedded }, definition, node));
  const draft = `${definitionFile}.${process.pid}`;
  await writeDefinition(draft, definition)
    .then(() => renameDurably(draft, definitionFile))
    .finally(() => rm(draft, { force: true }));

  // Record that a user's handlers have run on this data, so that later starts do not assume that it is correct.
  const replacedHandlersFile = join(home, 'replaced-handlers');
  if (options.handlersModule !== undefined) {
    await writeFile(replacedHandlersFile, '', { flush: true });
    await flushWayTo(replacedHandlersFile);
  }

  const everyKeeper: NodeKeeper[] = [];
  defer(() => Promise.all([processes.close(), ...everyKeeper.map((keeper) => keeper.close())]));
  async function newKeeper(id: NodeId, changes?: Partial<NodeSettings>): Promise<NodeKeeper> {
    const settings: NodeSettings = {
      id,
      definitionFile,
      databaseUrl: backend.databaseUrl(id),
      serverDatabase: backend.serverDatabase,
      embedded,
      maxConnections: poolSize,
      broker: backend.broker,
      host: loopback,
      port: 0,
      token: options.token,
      logLevel,
      handlersModule: options.handlersModule === undefined ? undefined : resolve(options.handlersModule),
      ...changes,
    };
    const keeper = new NodeKeeper((await options.adjustNode?.(settings)) ?? settings, processes, log);
    everyKeeper.push(keeper);
    return keeper;
  }

  const keepers = new Map<NodeId, NodeKeeper>();
  for (const node of nodes) keepers.set(node, await newKeeper(node));
  let started = 0;
  const open = async (keeper: NodeKeeper): Promise<void> => {
    await keeper.open(options.onWaiting);
    if (++started % startsAtOnce === 0 && started < nodes.length)
      options.onWaiting?.(`${started} of ${nodes.length} nodes have started.`);
  };
  await limit.map(keepers.values(), open).finally(limit.clearQueue);

  return {
    ...controlNetwork({ definition, databaseUrls, embedded, poolSize, broker: backend.broker }, keepers, log),
    replacedHandlers: existsSync(replacedHandlersFile),
    servers: backend.servers,
    passwordFile: backend.passwordFile,
    brokerPasswordFile: backend.brokerPasswordFile,
    logFile,
    close,
    async startSecondWorker(node, changes) {
      if (!keepers.has(node)) throw new UsageError(`There is no node ${node}.`);
      const keeper = await newKeeper(node, changes);
      await keeper.open();
      return keeper;
    },
  };
}

/** Throws if the machine is too small for the network. One that has run here before is let through, unless it grew. */
async function checkRoomFor(definition: NetworkDefinition, storedFile: string, { kind }: BackendChoice): Promise<void> {
  const stored = await readDefinition(storedFile).then(nodesOf, () => []);
  const { length } = nodesOf(definition);
  if (length > stored.length) checkCapacity(length, kind);
}

async function storedDefinition(file: string): Promise<NetworkDefinition> {
  if (!existsSync(file)) return defaultNetwork;
  return readDefinition(file).catch(() => {
    throw new UsageError(
      `The stored network ${file} cannot be read. Name the network's file with --config. For the default network, delete it.`,
    );
  });
}

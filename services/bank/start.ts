import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { addAccountRoutes } from '../../shared/http/account-routes.ts';
import { createServer } from '../../shared/http/server.ts';
import { Unavailable, UsageError } from '../../shared/model/errors.ts';
import { type AccountOpening, findAtm, type NetworkDefinition } from '../../shared/model/network.ts';
import { newNode } from '../../shared/model/node.ts';
import { sqlStateOf } from '../../shared/postgres/database.ts';
import { prepareDatabase } from '../../shared/postgres/prepare.ts';
import { inChunks } from '../../shared/postgres/save.ts';
import { recordNetworkFile } from '../../shared/postgres/stored-network.ts';
import { createProtocol } from '../../shared/protocol/protocol.ts';
import { readDefinition } from '../../shared/runtime/definition-file.ts';
import { loadHandlers } from './handlers-module.ts';
import { addRegisterRoutes } from './routes/register.ts';
import { addReportRoute } from './routes/report.ts';
import { addTransferRoutes } from './routes/transfers.ts';
import { addWithdrawalRoute } from './routes/withdrawals.ts';
import { logHalts, type NodeParts, RunningNode } from './running-node.ts';

const databaseRetryMs = 200;

export interface StartOptions extends NodeParts {
  waiting(reason: string): unknown;
}

/** Starts a node: prepares its database, recovers, and listens. It connects to the broker without waiting for it. */
export async function startNode(options: StartOptions): Promise<{ port: number; stop(): Promise<void> }> {
  const { settings, log } = options;
  const server = createServer({ host: settings.host, token: settings.token, log });
  const definition = await readDefinition(settings.definitionFile);
  // Keep the network's description without its accounts: there may be a million, and they belong in the database.
  const { accounts: _accounts, ...network } = definition;
  const replacements = settings.handlersModule === undefined ? {} : (await loadHandlers(settings.handlersModule))();
  const protocol = createProtocol(replacements);
  const node = new RunningNode(newNode(network, settings.id), protocol, options);

  const added = await onceDatabaseAnswers(options, async () => {
    const database = {
      url: settings.databaseUrl,
      embedded: settings.embedded,
      serverDatabase: settings.serverDatabase,
      log,
    };
    const gained = await prepareDatabase(database, definition, settings.id);
    logHalts(log, network, [], (await node.store.read({})).links);
    await node.interpreter.run({ type: 'recover' });
    return gained;
  });
  node.connect();
  // This is retried, because a node takes no new work until it has checked with its peers for lost commits.
  if (added.length > 0) await onceDatabaseAnswers(options, () => openAddedAccounts(node, definition, added, log));

  addReportRoute(server, node);
  addAccountRoutes(server, { bankOf: () => settings.id, read: (_bank, work) => work(node.database.query) });
  if (settings.id === network.clearing) {
    addTransferRoutes(server, node);
    addRegisterRoutes(server, node);
  }
  if (findAtm(network, settings.id)) addWithdrawalRoute(server, node);
  await server.listen({ host: settings.host, port: settings.port, backlog: 4096 });
  return { port: (server.server.address() as AddressInfo).port, stop: node.stop.bind(node) };
}

async function onceDatabaseAnswers<Result>(
  { log, waiting }: StartOptions,
  work: () => Promise<Result>,
): Promise<Result> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      const { message } = error as Error;
      if (!(error instanceof Unavailable))
        throw sqlStateOf(error) ? new UsageError(`PostgreSQL refused: ${message}.`) : error;
      if (attempt === 0) {
        log.warn({ cause: message }, 'waiting for PostgreSQL');
        waiting(`Waiting for PostgreSQL. ${message}`);
      }
      await sleep(databaseRetryMs);
    }
  }
}

async function openAddedAccounts(
  node: RunningNode,
  definition: NetworkDefinition,
  added: AccountOpening[],
  log: NodeParts['log'],
): Promise<void> {
  const turnedAway: string[] = [];
  for (const chunk of inChunks(added)) {
    const outcomes = await node.register.call(chunk.map((account) => ({ action: 'open', account })));
    for (const outcome of outcomes) if ('rejected' in outcome) turnedAway.push(outcome.detail);
  }
  // The network file is recorded as accepted only if all its new accounts were opened, so that the next start tries
  // again.
  if (turnedAway.length > 0) return log.warn({ cause: turnedAway[0] }, 'new accounts wait for the next start');
  await recordNetworkFile(node.database.query, definition, node.memory.id);
}

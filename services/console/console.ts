import { setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../../shared/client/client.ts';
import type { NetworkControl } from '../../shared/control/network-control.ts';
import { refuseToListen } from '../../shared/http/guards.ts';
import { createServer, type Server } from '../../shared/http/server.ts';
import { Live } from '../../shared/live/live.ts';
import { createLogger, type Logger } from '../../shared/runtime/logger.ts';
import { Auditor } from './auditor.ts';
import type { ConsoleContext } from './context.ts';
import { NodeDatabases } from './databases.ts';
import type { DemoHost } from './demo.ts';
import { Directory } from './directory.ts';
import { addPageFiles } from './live/page-files.ts';
import { realNetwork } from './live/real-network.ts';
import { addLiveRoutes } from './live/routes.ts';
import { NodeConnections } from './node-connections.ts';
import { addAuditRoutes } from './routes/audit.ts';
import { addFaultRoutes } from './routes/faults.ts';
import { addForwardedRoutes } from './routes/forwarded.ts';
import { addLedgerRoutes } from './routes/ledgers.ts';
import { addOpenApiRoute } from './routes/openapi.ts';
import { addRebuildRoute } from './routes/rebuild.ts';
import { addStateRoutes } from './routes/state.ts';
import { StateReader } from './state/state-reader.ts';

export { runDemo } from './demo.ts';

const lookUpWithinMs = 4_000;
const auditReadWithinMs = 30_000;
/** How long to wait for the database pools to close, which never ends if a server has stopped answering. */
const closeWithinMs = 500;
const stderr = 2;

export interface ConsoleOptions {
  readonly control: NetworkControl;
  readonly host: string;
  /** The port to listen on. With 0, the system picks a free one. */
  readonly port: number;
  /** If set, callers must send this bearer token, and the console sends it to the nodes. */
  readonly token?: string | undefined;
  /** Set in a container whose port only its host can reach. Requests to localhost then need no token. */
  readonly publishedOnLoopback?: boolean | undefined;
  readonly log?: Logger | undefined;
}

export interface RunningConsole extends DemoHost {
  close(): Promise<void>;
}

/**
 * Starts the console, which serves the page and the HTTP API. It is a separate process from the banks, so it stays up
 * when one of them is killed.
 */
export async function startConsole(options: ConsoleOptions): Promise<RunningConsole> {
  const { control, host, port, token, publishedOnLoopback, log } = options;
  const { definition } = control;
  const logger = log ?? createLogger('console', 'error', stderr);
  const server = createServer({ host, token, publishedOnLoopback, log: logger });
  const closing = new AbortController();
  const closed = closing.signal;
  setMaxListeners(0, closed);
  const ownClient = (signal = closed): Client => new Client({ url: urlOf(server), token, signal });

  const databases = new NodeDatabases(control, lookUpWithinMs);
  // An audit has connections of its own, so that it never keeps a look-up waiting.
  const auditedDatabases = new NodeDatabases(control, auditReadWithinMs);
  const auditor = new Auditor(definition, auditedDatabases);
  const nodes = new NodeConnections(control, token);
  const directory = new Directory(definition, databases);
  const state = new StateReader(control, databases, nodes);
  const context: ConsoleContext = { control, databases, nodes, directory, state, auditor, closed };
  const live = new Live(realNetwork(context, ownClient, logger));

  addForwardedRoutes(server, context);
  addLedgerRoutes(server, context);
  addStateRoutes(server, context);
  addAuditRoutes(server, context);
  addFaultRoutes(server, context, live);
  addRebuildRoute(server, context);
  addOpenApiRoute(server);
  addLiveRoutes(server, context, live);
  addPageFiles(server);

  await server.listen({ host, port, backlog: 4096 }).catch((error) => refuseToListen(error, host, port));

  async function close(): Promise<void> {
    if (closed.aborted) return;
    live.close();
    closing.abort(new Error('The console has closed.'));
    await server.close();
    nodes.close();
    const ended = Promise.all([databases.close(), auditedDatabases.close()]);
    await Promise.race([ended, sleep(closeWithinMs, undefined, { ref: false })]);
  }
  return { url: urlOf(server), definition, client: ownClient(), traffic: live.traffic, closed, close };
}

function urlOf(server: Server): string {
  const { address, port } = server.server.address() as AddressInfo;
  const host = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address;
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

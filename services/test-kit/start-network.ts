import { randomBytes } from 'node:crypto';
import type { Client } from '../../shared/client/client.ts';
import { assemble, type Defer } from '../../shared/host/processes/assemble.ts';
import { loopback } from '../../shared/host/processes/free-port.ts';
import { discard, removeAtExit, removeDirectory, temporaryDirectory } from '../../shared/host/processes/reaper.ts';
import { poll } from '../../shared/host/processes/waiting.ts';
import type { TestServer } from '../../shared/host/servers/test-servers.ts';
import { startThrowAwayServers } from '../../shared/host/servers/throw-away.ts';
import { privateUrl } from '../../shared/host/servers/urls.ts';
import { parseNetwork, readNetworkFile } from '../../shared/input/network-file.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { defaultNetwork, type NetworkDefinition, nodesOf } from '../../shared/model/network.ts';
import { startConsole } from '../console/console.ts';
import { type BackendChoice, databaseName, serverUrl } from '../supervisor/backends/backend.ts';
import { launchNetwork } from '../supervisor/launch.ts';
import { LinkProxies } from './link-proxies.ts';
import { firstLoggedError } from './node-log.ts';
import { type NetworkOptions, refuseUnknownOptions, type TestServers } from './options.ts';
import { TestNetwork } from './test-network.ts';

const defaultTimeoutMs = 30_000;
const linkWithinMs = 5_000;

/** Starts a network that shares no port, database or job with any other. A failure leaves nothing behind. */
export async function startNetwork(options: NetworkOptions = {}): Promise<TestNetwork> {
  refuseUnknownOptions(options);
  return assemble(async (defer, dispose) => {
    const definition = await definitionOf(options);
    const dataDirectory = options.dataDirectory ?? (await temporaryDirectory());
    if (!options.dataDirectory) defer(() => removeDirectory(dataDirectory));
    const { backend, servers } = await chooseBackend(options, definition, defer);

    const proxies = new LinkProxies();
    defer(() => proxies.close());
    const control = await launchNetwork({
      definition,
      dataDirectory,
      backend,
      throwAway: !options.dataDirectory,
      handlersModule: options.handlersModule,
      adjustNode(settings) {
        const adjusted = options.adjustNode?.(settings) ?? settings;
        return options.proxies ? proxies.route(adjusted) : adjusted;
      },
    }).catch(async (error: Error) => {
      // A temporary data directory is erased after a failed start, so the first error in its log is added to the
      // message.
      const logged = options.dataDirectory ? undefined : await firstLoggedError(dataDirectory);
      if (logged) error.message += `: ${logged}`;
      throw error;
    });
    defer(() => control.close());

    const front = await startConsole({ control, host: loopback, port: 0 });
    defer(() => front.close());
    await linksMade(front.client);
    return new TestNetwork({
      control,
      url: front.url,
      closed: front.closed,
      servers: servers ?? control.servers,
      proxies,
      timeoutMs: options.timeoutMs ?? defaultTimeoutMs,
      defer,
      dispose,
    });
  });
}

/**
 * Waits until every node has heard from its peers. Before that, a withdrawal could time out, and a node takes no new
 * work, so a test must not stop one of its peers yet. If the wait runs out that is no error: the test may be about
 * nodes that cannot reach each other.
 */
async function linksMade(client: Client): Promise<void> {
  await poll(async () => (await client.state()).queues.every(({ sender }) => sender !== 'probing'), linkWithinMs);
}

async function definitionOf({ definition, network }: NetworkOptions): Promise<NetworkDefinition> {
  if (network === undefined) return definition ?? defaultNetwork;
  return typeof network === 'string' ? readNetworkFile(network) : parseNetwork(JSON.stringify(network, null, 1));
}

async function chooseBackend(
  { backend = 'embedded' }: NetworkOptions,
  definition: NetworkDefinition,
  defer: Defer,
): Promise<{ backend: BackendChoice; servers?: TestServers }> {
  if (backend === 'embedded' || backend === 'servers') return { backend: { kind: backend } };
  if (backend === 'containers') {
    const servers = await startServers(backend);
    defer(() => servers.dispose());
    return { backend: { kind: 'urls', ...servers.urls }, servers };
  }
  if (typeof backend?.postgres !== 'string' || typeof backend.redis !== 'string') {
    throw new UsageError('A backend is "embedded", "servers", "containers" or { postgres: URL, redis: URL }.');
  }
  const { databasePrefix = `queuebank_test_${randomBytes(4).toString('hex')}_` } = backend;
  if (backend.databasePrefix === undefined) {
    const names = nodesOf(definition).map((node) => databaseName(node, databasePrefix));
    const databases = { type: 'databases', serverUrl: serverUrl(backend.postgres), names } as const;
    defer(() => discard(databases));
    await removeAtExit(databases);
  }
  return { backend: { kind: 'urls', ...backend, databasePrefix } };
}

/** Starts an empty PostgreSQL and an empty Redis, from the machine's own programs or in containers. */
export async function startServers(backend: 'servers' | 'containers'): Promise<TestServers> {
  const servers = await startThrowAwayServers({ backend, needsRedis: true });
  const [postgres, redis] = [servers.postgres, servers.redis[0] as TestServer];
  const urls = { postgres: privateUrl(postgres.url, new URL(postgres.url).pathname.slice(1)), redis: redis.url };
  return { postgres, redis, urls, dispose: servers.close };
}

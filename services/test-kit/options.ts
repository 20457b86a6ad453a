import { noSuch } from '../../shared/api/suggest.ts';
import type { NodeSettings } from '../../shared/control/node-process.ts';
import type { TestServer } from '../../shared/host/servers/test-servers.ts';
import { UsageError } from '../../shared/model/errors.ts';
import type { NetworkDefinition } from '../../shared/model/network.ts';

export interface ServerUrls {
  readonly postgres: string;
  readonly redis: string;
  /** Left out, the databases get a random prefix and are dropped at the end. Given, they are kept. */
  readonly databasePrefix?: string;
}

export interface TestServers {
  readonly postgres: TestServer;
  readonly redis: TestServer;
  /** Pass this as the `backend` of each network that is to share the servers. */
  readonly urls: ServerUrls;
  dispose(): Promise<void>;
}

/**
 * `embedded` needs only Node. `servers` starts the machine's PostgreSQL and Redis, and `containers` starts
 * them with testcontainers. URLs name servers that many networks can share.
 */
export type TestBackend = 'embedded' | 'servers' | 'containers' | ServerUrls;

type Amount = number | string;

/** The contents of a network file. */
export interface NetworkInput {
  readonly banks: readonly string[];
  readonly clearing: string;
  readonly accounts?: readonly { id: string; bank: string; balance: Amount; overdraft?: boolean }[];
  readonly atms?: readonly { id: string; offlineLimit?: Amount; timeout?: number }[];
  readonly holding?: { requested?: string; confirmed?: string };
  readonly overdraftPenalty?: Amount;
}

export interface NetworkOptions {
  /** Where the databases and the broker run. The default is `embedded`. */
  readonly backend?: TestBackend | undefined;
  /** The path of a network file, or its contents. Left out, it is the default network. */
  readonly network?: string | NetworkInput | undefined;
  /** An already parsed network, to use in place of `network`. */
  readonly definition?: NetworkDefinition | undefined;
  /** The path of a module whose default export replaces some of the protocol's handlers. */
  readonly handlersModule?: string | undefined;
  /** Sends each node's connections through a proxy, which `blackHole` needs. */
  readonly proxies?: boolean | undefined;
  /** How long every wait and every retried request may take. Default 30 s. */
  readonly timeoutMs?: number | undefined;
  /**
   * A directory in which to keep the data, so that a later network can start from it. The default is a temporary one.
   */
  readonly dataDirectory?: string | undefined;
  /** Changes what a node's process is told. */
  readonly adjustNode?: ((settings: NodeSettings) => NodeSettings) | undefined;
}

const optionNames = Object.keys({
  backend: true,
  network: true,
  definition: true,
  handlersModule: true,
  proxies: true,
  timeoutMs: true,
  dataDirectory: true,
  adjustNode: true,
} satisfies Record<keyof NetworkOptions, true>);

/**
 * Test runners do not check types, so a mistyped option would be ignored, and the test would run on the wrong set-up.
 */
export function refuseUnknownOptions(options: NetworkOptions): void {
  const unknown = Object.keys(options).find((name) => !optionNames.includes(name));
  if (unknown !== undefined) throw new UsageError(noSuch('option', unknown, optionNames));
}

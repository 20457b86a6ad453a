import { afterAll, beforeAll, expect, inject, onTestFinished } from 'vitest';
import {
  type NetworkOptions,
  startNetwork,
  type TestBackend,
  type TestNetwork,
} from '../../../services/test-kit/index.ts';
import { hasServerBinaries } from '../../../shared/host/servers/binaries.ts';
import { defaultNetwork, nodesOf } from '../../../shared/model/network.ts';

const provided = inject('backend');

/** The project's backend, with servers of the network's own, which a test may crash. */
export const ownBackend: TestBackend = provided?.kind ?? (hasServerBinaries() ? 'servers' : 'embedded');

/** The project's backend, on the servers that its files share. Outside those projects, the lightest there is. */
export const sharedBackend: TestBackend = provided?.shared ?? ownBackend;

export const embedded = ownBackend === 'embedded';

function start(options: NetworkOptions): Promise<TestNetwork> {
  // A loaded machine must not fail a test.
  return startNetwork({ backend: sharedBackend, timeoutMs: 90_000, ...options });
}

/** A network that ends with the running test. */
export async function networkForTest(options: NetworkOptions = {}): Promise<TestNetwork> {
  const network = await start(options);
  onTestFinished(() => network.dispose());
  return network;
}

/** One network for all the tests of a file or a `describe`. It can be used once they run. */
export function networkForSuite(options: NetworkOptions = {}): TestNetwork {
  let network: TestNetwork | undefined;
  beforeAll(async () => {
    network = await start(options);
  });
  afterAll(() => network?.dispose());
  return new Proxy({} as TestNetwork, {
    get(_target, name) {
      if (!network) throw new Error('The network has not started');
      const value = Reflect.get(network, name);
      return typeof value === 'function' ? value.bind(network) : value;
    },
  });
}

export async function expectSettledAndClean(network: TestNetwork): Promise<void> {
  await network.settled();
  expect(await network.audit()).toMatchObject({ ok: true, violations: [], inFlight: '0.00' });
}

/** For `afterEach` on a shared network. A test that failed half way must not fail those after it. */
export async function expectRecovered(network: TestNetwork): Promise<void> {
  await network.liftFaults();
  await expectSettledAndClean(network);
}

let opened = 0;

/** Opens an account that no other test uses, and returns its id. */
export async function openAccount(
  network: TestNetwork,
  bank: string,
  balance = 100,
  overdraft = true,
): Promise<string> {
  opened += 1;
  return (await network.client.openAccount({ id: `${bank}-${opened}`, bank, balance, overdraft })).id;
}

/** The kinds and amounts on an account's statement, oldest first. */
export async function entriesOf(network: TestNetwork, account: string): Promise<string[]> {
  return (await network.client.statement(account)).entries.map(({ kind, amount }) => `${kind} ${amount}`);
}

export async function finalStatus(network: TestNetwork, id: string): Promise<string> {
  return (await network.client.getTransfer(id, { waitSeconds: 90 })).status;
}

export async function onEveryNode(network: TestNetwork, type: 'stop' | 'start'): Promise<void> {
  await Promise.all(nodesOf(network.definition).map((node) => network.inject({ type, node })));
}

/** A bank learns that it may stream only from an answer. Until then it sends probes and no messages. */
export async function linksStreaming(network: TestNetwork): Promise<void> {
  await network.until('every link to stream', async () =>
    (await network.state()).queues.every(({ sender }) => sender === 'streaming'),
  );
}

/** The default banks and accounts, for tests that have no use for two ATM processes. */
export const banksOnly: NetworkOptions = { definition: { ...defaultNetwork, atms: [] } };

/** A payer at A and a payee at B, on a network that has come to rest. */
export async function twoAccounts(network: TestNetwork): Promise<{ from: string; to: string }> {
  const accounts = { from: await openAccount(network, 'A'), to: await openAccount(network, 'B') };
  await network.settled();
  await linksStreaming(network);
  return accounts;
}

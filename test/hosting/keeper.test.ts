import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchNetwork, type RunningNetwork } from '../../services/supervisor/launch.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { defaultNetwork } from '../../shared/model/network.ts';
import { patiently, temporaryFolder } from './processes.ts';

const folder = temporaryFolder();
/** While this file exists, a node fails as it starts. */
const poison = join(folder.path, 'poison');
let network: RunningNetwork;

beforeAll(async () => {
  const handlersModule = join(folder.path, 'handlers.mjs');
  writeFileSync(
    handlersModule,
    `import { existsSync } from 'node:fs';
     if (existsSync(${JSON.stringify(poison)})) process.exit(1);
     export default { *register() {} };`,
  );
  network = await launchNetwork({
    definition: { ...defaultNetwork, atms: [] },
    dataDirectory: folder.path,
    backend: { kind: hasServerBinaries() ? 'servers' : 'embedded' },
    handlersModule,
  });
});
afterAll(async () => {
  await network.close();
  folder.remove();
});

async function described(id: string) {
  const found = (await network.nodes()).find((node) => node.id === id);
  if (!found) throw new Error(`No node ${id}`);
  return found;
}

const answers = async (id: string, withinMs = patiently.timeout) =>
  fetch(`${(await described(id)).url}/v1/node`, { signal: AbortSignal.timeout(withinMs) }).then(
    (response) => response.ok,
    () => false,
  );

test('a node killed from outside comes back on its port, with its faults', async () => {
  await network.inject({ type: 'drop', queue: 'A>C', rate: 0.5 });
  const before = await described('A');
  expect(before.faults.misdeliveries).toEqual([{ type: 'drop', peer: 'C', rate: 0.5 }]);
  process.kill(before.pid as number, 'SIGKILL');
  await expect.poll(() => described('A'), patiently).toMatchObject({ up: true, restarts: before.restarts + 1 });
  expect(await described('A')).toMatchObject({ url: before.url, faults: before.faults });
  expect(await answers('A')).toBe(true);
  await network.inject({ type: 'drop', queue: 'A>C', rate: 0 });
  expect((await described('A')).faults.misdeliveries).toEqual([]);
});

test('a crash point armed on a stopped node fires once it runs, and only once', async () => {
  const events: string[] = [];
  onTestFinished(network.watch(({ node, type }) => node === 'A' && events.push(type)));
  await network.inject({ type: 'stop', node: 'A' });
  expect(await described('A')).toMatchObject({ state: 'stopped', pid: null });
  await network.inject({ type: 'crash-at', node: 'A', point: 'apply:before-commit' });
  await network.inject({ type: 'start', node: 'A' });
  const transfers = `${(await described('C')).url}/v1/transfers`;
  await fetch(transfers, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': 't1' },
    body: JSON.stringify({ from: 'A1', to: 'A2', amount: 10 }),
  });
  await expect
    .poll(async () => (await fetch(`${transfers}/t1`)).json(), patiently)
    .toMatchObject({ status: 'settled' });
  const lives = events.filter((type) => ['died', 'ready', 'crashed'].includes(type));
  expect(lives).toEqual(['died', 'ready', 'crashed', 'died', 'ready']);
});

test.for([...new Set([process.platform, 'win32'])])(
  'pause freezes and resume thaws, in the way of %s',
  async (platform) => {
    const real = process.platform;
    Object.defineProperty(process, 'platform', { value: platform });
    onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));
    const { pid } = await described('B');
    await network.inject({ type: 'pause', node: 'B' });
    await network.inject({ type: 'pause', node: 'B' });
    await expect.poll(() => answers('B', 1_000), patiently).toBe(false);
    // A frozen node cannot confirm a fault, and that must not hang the caller.
    await network.inject({ type: 'cut', node: 'B' });
    await network.inject({ type: 'resume', node: 'B' });
    await network.inject({ type: 'heal', node: 'B' });
    expect(await answers('B')).toBe(true);
    expect(await described('B')).toMatchObject({ up: true, pid });
  },
);

test('a node that keeps failing is reported, and is tried again until it works', async () => {
  await network.inject({ type: 'stop', node: 'B' });
  writeFileSync(poison, '');
  await expect(network.inject({ type: 'start', node: 'B' })).rejects.toThrow('keeps failing');
  rmSync(poison);
  await expect.poll(() => described('B'), patiently).toMatchObject({ up: true });
});

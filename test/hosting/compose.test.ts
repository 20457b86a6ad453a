import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { load, YAML11_SCHEMA } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { RemoteKeeper } from '../../services/supervisor/containers/remote-keeper.ts';
import { freePort } from '../../services/supervisor/processes/free-port.ts';
import { hasServerBinaries } from '../../services/supervisor/servers/binaries.ts';
import { startPostgres } from '../../services/supervisor/servers/postgres.ts';
import type { PrivateServer } from '../../services/supervisor/servers/private-server.ts';
import { startRedis } from '../../services/supervisor/servers/redis.ts';
import { Client } from '../../shared/client/client.ts';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import { followDockerfile } from './image.ts';
import { isInstalled, Program, patiently, temporaryFolder } from './processes.ts';

interface Service {
  build?: { dockerfile: string };
  command: string[];
  environment: Record<string, string>;
  healthcheck: { test: string[] };
  depends_on?: Record<string, unknown>;
  ports?: string[];
  volumes?: string[];
}

const file = join(packageRoot, 'docker-compose.yml');
// YAML 1.1 has the merge keys that Compose uses.
const { services } = load(readFileSync(file, 'utf8'), { schema: YAML11_SCHEMA }) as {
  services: Record<string, Service>;
};
const ours = Object.keys(services).filter((name) => services[name]?.build);
const serviceNamed = (name: string) => services[name] as Service;

const [compose, ...composeArguments] = isInstalled('docker', 'compose', 'version')
  ? ['docker', 'compose']
  : ['docker-compose'];

test.skipIf(!isInstalled(String(compose), ...composeArguments, 'version'))('Compose accepts the file', async () => {
  const validation = new Program(String(compose), [...composeArguments, '-f', file, 'config', '-q']);
  expect(await validation.status, validation.output).toBe(0);
});

test('only the console is published, on loopback, and every service has a health check and no host mount', () => {
  expect(Object.values(services).flatMap(({ ports }) => ports ?? [])).toEqual(['127.0.0.1:8080:8080']);
  for (const { healthcheck, volumes = [] } of Object.values(services)) {
    expect(healthcheck.test).not.toEqual([]);
    for (const volume of volumes) expect(volume).toMatch(/^[\w-]+:/);
  }
});

describe.skipIf(!hasServerBinaries())("each service's command and environment, on local servers", () => {
  const folder = temporaryFolder();
  /** Each container has an address of its own. Here, each of its ports becomes a free one on loopback. */
  const localPorts = new Map<string, number>();
  const programs = new Map<string, Program>();
  let postgres: PrivateServer;
  let redis: PrivateServer;
  let image: string;
  let url: string;
  let client: Client;

  function localPort(address: string) {
    if (!localPorts.has(address)) throw new Error(`No service listens at ${address}`);
    return localPorts.get(address);
  }

  function localised(service: string, name: string, value: string) {
    if (name.endsWith('_HOST')) return '127.0.0.1';
    if (name.endsWith('_PORT')) return String(localPort(`${service}:${value}`));
    if (!name.includes('_URL')) return value;
    const withDefaults = (text = '') => text.replace(/\$\{\w+:-(.*?)\}/g, '$1');
    const target = new URL(withDefaults(value));
    if (target.protocol === 'http:') return `http://127.0.0.1:${localPort(target.host)}`;
    if (target.host === 'redis:6379') return redis.url;
    const { POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB } = serviceNamed(target.hostname).environment;
    expect(target.href).toBe(
      `postgres://${POSTGRES_USER}:${withDefaults(POSTGRES_PASSWORD)}@${target.hostname}:5432/${POSTGRES_DB}`,
    );
    return new URL(target.pathname, postgres.url).href;
  }

  function runIn(service: string, [command = '', ...args]: string[]) {
    const variables = Object.entries(serviceNamed(service).environment);
    const env = Object.fromEntries(variables.map(([name, value]) => [name, localised(service, name, value)]));
    return new Program(command, args, { cwd: image, env: { PATH: process.env.PATH, ...env } });
  }

  function start(service: string) {
    const program = runIn(service, serviceNamed(service).command);
    programs.set(service, program);
    return program;
  }

  const token = () => readFileSync(join(image, 'secrets/token'), 'utf8');
  const keeperUrl = (service: string) => `http://127.0.0.1:${localPort(`${service}:7001`)}`;
  const node = async (id: string) => (await client.state()).nodes.find((each) => each.id === id);

  beforeAll(async () => {
    image = followDockerfile(join(packageRoot, String(serviceNamed('console').build?.dockerfile)), folder.path);
    postgres = await startPostgres({ directory: join(folder.path, 'postgres') });
    redis = await startRedis({ directory: join(folder.path, 'redis') });
    for (const service of ours) {
      for (const [name, value] of Object.entries(serviceNamed(service).environment)) {
        if (name.endsWith('_PORT')) localPorts.set(`${service}:${value}`, await freePort());
      }
    }
    const nodeServices = Object.keys(serviceNamed('console').depends_on ?? {});
    for (const service of nodeServices) start(service);
    for (const service of nodeServices) {
      const health = () => fetch(`${keeperUrl(service)}/health`, { headers: { authorization: `Bearer ${token()}` } });
      await vi.waitFor(async () => expect((await health()).status, programs.get(service)?.output).toBe(200), patiently);
    }
    url = await start('console').consoleUrl();
    client = new Client({ url, retryForMs: patiently.timeout });
  }, 400_000);

  afterAll(async () => {
    const statuses = await Promise.all([...programs.values()].map((program) => program.stop('SIGTERM')));
    await Promise.all([postgres?.close(), redis?.close()]);
    folder.remove();
    expect(statuses).toEqual(ours.map(() => 0));
  });

  test('the demo settles its transfer, and the page is served', async () => {
    expect(await programs.get('console')?.printed(/Sending[\s\S]*It is \w+/)).toMatch(
      /A1=90\.00[\s\S]*A2=110\.00[\s\S]*settled/,
    );
    expect(await (await fetch(url)).text()).toContain('<html');
  });

  test.skipIf(!isInstalled('wget', '--version'))('the health checks pass, and fail for a stopped node', async () => {
    const check = (service: string) =>
      runIn(service, ['sh', '-c', String(serviceNamed(service).healthcheck.test[1]).replaceAll('$$', '$')]).status;
    for (const service of ours) await expect.poll(() => check(service), patiently).toBe(0);
    await client.fault({ type: 'stop', node: 'ATM2' });
    expect([await check('atm2'), await check('console')]).not.toContain(0);
    await client.fault({ type: 'start', node: 'ATM2' });
  });

  test('only requests for localhost get into the console without the token', async () => {
    const statusOf = (headers: Record<string, string>) =>
      new Promise((resolve) =>
        get(`${url}/v1/state`, { headers }, (response) => resolve(response.resume().statusCode)),
      );
    expect(await statusOf({ host: 'console:8080' })).toBe(401);
    expect(await statusOf({ host: 'console:8080', authorization: `Bearer ${token()}` })).toBe(200);
    expect((await fetch(`${keeperUrl('bank-a')}/process`)).status).toBe(401);
    expect((await fetch(`${(await node('C'))?.url}/v1/node`)).status).toBe(401);
  });

  test('a transfer settles through a kill, a crash point, a pause and a wiped broker', async () => {
    const events: string[] = [];
    onTestFinished(new RemoteKeeper('A', keeperUrl('bank-a'), token()).watch(({ type }) => events.push(type)));
    await expect.poll(() => events, patiently).toContain('committed');
    await client.fault({ type: 'kill', node: 'A' });
    await client.fault({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
    await client.fault({ type: 'pause', node: 'B' });
    const { id } = await client.transfer({ from: 'A1', to: 'A2', amount: 10 });
    await client.fault({ type: 'duplicate', queue: 'Q2', rate: 1 });
    await client.fault({ type: 'wipe-broker' });
    expect(await node('B')).toMatchObject({ up: false, state: 'paused' });
    await client.fault({ type: 'resume', node: 'B' });
    expect(await client.getTransfer(id, { waitSeconds: 120 })).toMatchObject({ status: 'settled' });
    expect(await node('A')).toMatchObject({ restarts: 2 });
    expect(events).toContain('crashed');
  });

  test('an ATM that is cut off pays in partition mode', async () => {
    await client.fault({ type: 'cut', node: 'ATM1' });
    expect(await client.withdraw({ atm: 'ATM1', account: 'A1', amount: 1 })).toMatchObject({
      status: 'dispensed',
      mode: 'partition',
    });
    await client.fault({ type: 'heal', node: 'ATM1' });
  });

  test('a container that is down shows as a stopped node, and the books are right when it is back', async () => {
    expect(await programs.get('bank-b')?.stop('SIGTERM')).toBe(0);
    await expect.poll(() => node('B'), patiently).toMatchObject({ up: false, state: 'stopped' });
    start('bank-b');
    await expect.poll(() => node('B'), patiently).toMatchObject({ up: true });
    expect(await client.audit()).toMatchObject({ ok: true });
  });
});

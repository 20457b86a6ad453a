import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { Client } from '../../shared/client/client.ts';
import { freePort, listenOnFreePort } from '../../shared/host/processes/free-port.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { startPostgres } from '../../shared/host/servers/postgres.ts';
import { startRedis } from '../../shared/host/servers/redis.ts';
import { cli, descendantsOf, isInstalled, Program, patiently, stillRunning, temporaryFolder } from './processes.ts';

const folder = temporaryFolder();
afterAll(folder.remove);

const canListProcesses = isInstalled('ps', '-A', '-o', 'pid=');

function queuebank(args: string[], env = process.env) {
  const program = new Program(process.execPath, [cli, ...args], { cwd: folder.path, env });
  onTestFinished(async () => void (await program.stop()));
  return program;
}

const up = (...args: string[]) => queuebank(['up', '--port=0', ...args]);

async function expectRefusal(program: Program, cause: string | RegExp) {
  expect(await program.status).toBe(2);
  expect(program.output).toMatch(/^error: [^\n]+\n$/);
  expect(program.output).toMatch(cause);
}

function networkFile(name: string, balance: number) {
  const accounts = [
    { id: 'x', bank: 'North', balance, overdraft: true },
    { id: 'y', bank: 'Hub', balance: 0 },
  ];
  writeFileSync(join(folder.path, name), JSON.stringify({ banks: ['North', 'Hub'], clearing: 'Hub', accounts }));
  return `--config=${name}`;
}

async function send(client: Client) {
  const { id } = await client.transfer({ from: 'x', to: 'y', amount: 10 });
  expect(await client.getTransfer(id, { waitSeconds: 90 })).toMatchObject({ status: 'settled' });
}

test.skipIf(!canListProcesses)('the demo narrates $10, and Ctrl-C leaves no process', async () => {
  const program = up('--demo');
  await program.printed(/keep flowing/);
  expect(program.output).toMatch(/both messages in one transaction.*\n.*NQ1=1, A1=90\.00.*\n.*NQ2=1, A2=110\.00/);

  await expectRefusal(up(), /\.queuebank is locked/);
  await expectRefusal(queuebank(['reset', '--yes']), /is locked/);

  const family = descendantsOf(program.child.pid);
  expect(family.length).toBeGreaterThan(5);
  expect(await program.stop()).toBe(0);
  // The reaper is the last to go.
  expect(stillRunning(family).length).toBeLessThanOrEqual(1);
  await expect.poll(() => stillRunning(family), patiently).toEqual([]);
});

describe.for([
  { way: 'embedded', flags: [], available: true },
  { way: 'servers', flags: ['--servers'], available: hasServerBinaries() },
])('$way', ({ way, flags, available }) => {
  test.skipIf(!available || !canListProcesses)(
    'a killed supervisor leaves no process, and its data goes on',
    async () => {
      const start = (...args: string[]) => up(`--data=${way}`, ...flags, ...args);
      const first = start(networkFile('hundred.json', 100));
      const client = new Client(await first.consoleUrl());
      await send(client);
      await client.fault({ type: 'pause', node: 'North' });
      const family = descendantsOf(first.child.pid);
      await first.stop('SIGKILL');
      await expect.poll(() => stillRunning(family), patiently).toEqual([]);

      await expectRefusal(start(networkFile('other.json', 5)), 'contradicts the stored data');

      const second = start();
      expect(await new Client(await second.consoleUrl()).account('x')).toMatchObject({ balance: '90.00' });
      if (!isInstalled('psql', '--version')) return;
      const psql = new Program('psql', [
        '-XAtwc',
        `SELECT balance FROM accounts WHERE id = 'x'`,
        await second.printed(/psql "(.*)"/),
      ]);
      expect([await psql.status, psql.output]).toEqual([0, '9000\n']);
    },
  );
});

test.skipIf(!hasServerBinaries())("on the user's servers it waits for them, and shows no password", async () => {
  const postgres = await startPostgres({ directory: join(folder.path, 'postgres') });
  onTestFinished(() => postgres.close());
  const redis = await startRedis({ directory: join(folder.path, 'redis') });
  onTestFinished(() => redis.close());
  const own = (postgresUrl: string, redisUrl: string, ...args: string[]) =>
    up('--data=own', networkFile('own.json', 100), `--postgres=${postgresUrl}`, `--redis=${redisUrl}`, ...args);
  const wrong = (url: string) => url.replace(/:\w+@/, ':mistyped@');
  await expectRefusal(own(wrong(postgres.url), redis.url), /PostgreSQL refused: password authentication failed/);
  await expectRefusal(own(postgres.url, wrong(redis.url)), /Redis at .*WRONGPASS/);

  await Promise.all([postgres.close(), redis.close()]);
  const program = own(postgres.url, redis.url, '--wait=120', '--token=sesame');
  await program.printed(/Cannot connect to PostgreSQL.*Waiting/);
  await postgres.start();
  const url = await program.consoleUrl();
  expect(program.output).toContain('Cannot connect to Redis');
  await redis.start();
  const client = new Client({ url, token: 'sesame' });
  await send(client);
  const [node] = (await client.state()).nodes;
  expect([(await fetch(`${url}/v1/state`)).status, (await fetch(`${node?.url}/v1/node`)).status]).toEqual([401, 401]);

  const shown = program.output + readFileSync(await program.printed(/Logs: (.*)/), 'utf8');
  for (const server of [postgres, redis]) expect(shown).not.toContain(new URL(server.url).password);
});

describe('what cannot work gets one line', () => {
  test('a port in use, before anything is written', async () => {
    const taken = createServer();
    const port = await listenOnFreePort(taken);
    onTestFinished(() => void taken.close());
    await expectRefusal(up('--data=unused', `--port=${port}`), `Port ${port} is in use`);
    expect(existsSync(join(folder.path, 'unused'))).toBe(false);
  });

  test('a server that does not answer', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const program = up('--wait=0', `--postgres=postgres://me:secret@${address}`, `--redis=redis://${address}`);
    await expectRefusal(program, `Cannot connect to PostgreSQL at ${address}`);
    expect(program.output).not.toContain('secret');
  });

  test.for([
    [['--host=0.0.0.0'], 'Set a token'],
    [['--port=10080'], 'refuse to connect to port 10080'],
    [['--redis=redis://127.0.0.1'], 'go together'],
    [['--postgres=me:secret@nowhere', '--redis=redis://127.0.0.1'], /Expected a URL(?!.*secret)/],
    [['--data', process.execPath], 'Cannot keep data'],
  ] as const)('%j', ([args, cause]) => expectRefusal(up(...args), cause));

  test('--servers without the binaries', () =>
    expectRefusal(
      queuebank(['up', '--port=0', '--data=bare', '--servers'], { PATH: '' }),
      process.platform === 'win32' ? /Use WSL/ : /not installed.*apt install/,
    ));
});

import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Redis } from 'ioredis';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startServers } from '../../services/test-kit/index.ts';
import { Client } from '../../shared/client/client.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { startPostgres } from '../../shared/host/servers/postgres.ts';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import { cli, descendantsOf, isInstalled, Program, patiently, stillRunning, temporaryFolder } from './processes.ts';

const accounts = [
  { id: 'x', bank: 'North', balance: 100, overdraft: true },
  { id: 'y', bank: 'Hub', balance: 0 },
];
const twoBanks = { banks: ['North', 'Hub'], clearing: 'Hub', accounts };
const canListProcesses = isInstalled('ps', '-A', '-o', 'pid=');

function newFolder() {
  const folder = temporaryFolder();
  onTestFinished(folder.remove);
  writeFileSync(join(folder.path, 'network.json'), JSON.stringify(twoBanks));
  return folder.path;
}

const upCommand = [process.execPath, cli, 'up', '--port=0', '--data=data', '--config=network.json'];

function run(cwd: string, [command, ...args]: string[], env = {}) {
  const program = new Program(command, args, { cwd, env: { ...process.env, ...env } });
  onTestFinished(async () => void (await program.stop()));
  return program;
}

const clientOf = async (program: Program) =>
  new Client({ url: await program.consoleUrl(), retryForMs: patiently.timeout });

async function send(client: Client) {
  const { id } = await client.transfer({ from: 'x', to: 'y', amount: 10 });
  expect(await client.getTransfer(id, { waitSeconds: 120 })).toMatchObject({ status: 'settled' });
}

async function query(url: string, sql: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

// The small disk exists only for that one `up` and its children, and is reached from here through /proc.
const onSmallDisk = ['--mount', 'sh', '-ec', 'mount -t tmpfs -o size=200m tmpfs "$0"; exec "$@"'];

describe.for([
  { way: 'embedded', flags: [], available: true, otherProcesses: 4 },
  { way: 'servers', flags: ['--servers'], available: hasServerBinaries(), otherProcesses: 5 },
])('$way', ({ way, flags, available, otherProcesses }) => {
  test.skipIf(!available)('a careless copy of the data opens, whatever the shell asks of other servers', async () => {
    const folder = newFolder();
    const up = () => run(folder, [...upCommand, ...flags], { PGSSLMODE: 'require', PGOPTIONS: '-c search_path=x' });
    const first = up();
    await send(await clientOf(first));
    await first.stop();

    const cluster = join(folder, 'data', way, way === 'servers' ? 'postgres/cluster' : 'databases/queuebank_north');
    for (const name of ['pg_notify', 'pg_tblspc', 'pg_twophase', 'pg_logical/mappings']) rmdirSync(join(cluster, name));
    chmodSync(cluster, 0o755);
    writeFileSync(join(cluster, 'postmaster.pid'), '');
    if (way === 'servers') rmSync(join(cluster, '../password'));
    const second = up();
    expect(await (await clientOf(second)).account('x')).toMatchObject({ balance: '90.00' });
    await second.stop();

    if (way === 'servers') writeFileSync(join(cluster, 'PG_VERSION'), '11\n');
    else rmSync(join(cluster, 'PG_VERSION'));
    const third = up();
    expect([await third.status, third.output]).toEqual([2, expect.stringMatching(/needs PostgreSQL 11|is damaged/)]);
  });

  test.skipIf(!available || !isInstalled('unshare', ...onSmallDisk, '/tmp', 'true'))(
    'a network outlasts a full disk, and loses nothing that it had accepted',
    async () => {
      const folder = newFolder();
      mkdirSync(join(folder, 'data'));
      const program = run(folder, ['unshare', ...onSmallDisk, 'data', ...upCommand, ...flags]);
      const client = await clientOf(program);
      const impatient = new Client({ url: await program.consoleUrl(), retryForMs: 0 });
      const filler = `/proc/${program.child.pid}/cwd/data/filler`;
      await send(client);
      expect(() => writeFileSync(filler, Buffer.alloc(210 * 1024 * 1024))).toThrow('ENOSPC');

      const batchOf = (round: number) =>
        Array.from({ length: 500 }, (_, n) => ({ id: `${round}-${n}`, from: 'x', to: 'y', amount: '0.01' }));
      let rounds = 0;
      const nextBatch = () => impatient.batch(batchOf(rounds++)).catch((error) => error);
      await expect.poll(nextBatch, patiently).toMatchObject({ status: 503 });
      // A checkpoint is where PostgreSQL gives up. None of its processes may linger, though new ones may have begun.
      const before = descendantsOf(program.child.pid);
      const passwordFile = decodeURIComponent(await program.printed(/passfile=(.*)"/));
      const password = readFileSync(`/proc/${program.child.pid}/root${passwordFile}`, 'utf8').trim().split(':').at(-1);
      const url = (await program.printed(/psql "(.*)\?/)).replace('@', `:${password}@`);
      const checkpoint = () => query(url, 'CHECKPOINT').catch((error) => error.code);
      await expect.poll(checkpoint, patiently).toBe('ECONNREFUSED');
      expect((await client.health()).ok).toBe(false);
      const survivors = () => descendantsOf(program.child.pid).filter((pid) => before.includes(pid)).length;
      await expect.poll(survivors, patiently).toBeLessThanOrEqual(otherProcesses);

      rmSync(filler);
      for (let round = 0; round < rounds; round++) await client.batch(batchOf(round));
      await send(client);
      await expect.poll(async () => (await client.health()).problems, patiently).toEqual([]);
      await expect.poll(async () => (await client.account('y')).balance, patiently).toBe((20 + rounds * 5).toFixed(2));
      expect(await client.audit()).toMatchObject({ ok: true });
    },
  );
});

test('a damaged broker is replaced, and a damaged bank is named and can be rebuilt as the message says', async () => {
  const folder = newFolder();
  const databases = join(folder, 'data', 'embedded', 'databases');
  const first = run(folder, upCommand);
  await send(await clientOf(first));
  await first.stop();
  for (const name of ['broker', 'queuebank_north']) writeFileSync(join(databases, name, 'global', 'pg_control'), 'x');

  const refused = run(folder, upCommand);
  expect(await refused.status).toBe(2);
  expect(refused.output).toMatch(/^error: The database of North .*queuebank_north is damaged.*rebuild.*\n$/);

  renameSync(join(databases, 'queuebank_north'), join(folder, 'damaged'));
  const client = await clientOf(run(folder, upCommand));
  await client.rebuild('North');
  await send(client);
  expect(await client.account('x')).toMatchObject({ balance: '80.00' });
});

test.skipIf(!hasServerBinaries())(
  "PostgreSQL's lock is void if a stranger has its pid, or if it is empty",
  async () => {
    const directory = join(newFolder(), 'postgres');
    const lockFile = join(directory, 'cluster', 'postmaster.pid');
    const original = await startPostgres({ directory });
    onTestFinished(() => original.close());
    // A copy made while it runs names a live PostgreSQL, which has the same password and must be left alone.
    await query(original.url, 'CHECKPOINT');
    execFileSync('cp', ['-a', directory, `${directory} copy`]);
    const { pid } = original;
    await (await startPostgres({ directory: `${directory} copy` })).close();
    expect([await query(original.url, 'SELECT 1 AS one'), original.pid]).toEqual([[{ one: 1 }], pid]);

    await original.close();
    writeFileSync(lockFile, '');
    await (await startPostgres({ directory })).close();
  },
);

test.skipIf(!hasServerBinaries() || !canListProcesses)('a PostgreSQL that was orphaned is replaced', async () => {
  const folder = newFolder();
  const first = run(folder, [...upCommand, '--servers']);
  await send(await clientOf(first));
  const family = descendantsOf(first.child.pid);
  const commandOf = (pid: number) => execFileSync('ps', ['-o', 'args=', '-p', String(pid)], { encoding: 'utf8' });
  const others = family.filter((pid) => isInstalled('ps', '-p', String(pid)) && /\.js|redis/.test(commandOf(pid)));
  first.child.kill('SIGSTOP');
  for (const pid of others) process.kill(pid, 'SIGKILL');
  await first.stop('SIGKILL');

  const client = await clientOf(run(folder, [...upCommand, '--servers']));
  expect(await client.account('x')).toMatchObject({ balance: '90.00' });
  expect(stillRunning(family)).toEqual([]);
});

test('a clock that jumps a day back, and then a year ahead, stops nothing', async () => {
  const folder = newFolder();
  const [clock, offset] = [join(folder, 'clock.mjs'), join(folder, 'offset')];
  const setClock = (days: number) => {
    writeFileSync(`${offset}.new`, String(days * 86_400_000));
    renameSync(`${offset}.new`, offset);
  };
  setClock(0);
  // PGlite takes its time from here too.
  writeFileSync(
    clock,
    `import { readFileSync } from 'node:fs';
     const read = () => Number(readFileSync(${JSON.stringify(offset)}, 'utf8'));
     let offsetMs = read();
     setInterval(() => (offsetMs = read()), 20).unref();
     const now = Date.now;
     Date.now = () => now() + offsetMs;`,
  );
  const program = run(folder, upCommand, { NODE_OPTIONS: `--import=${pathToFileURL(clock)}` });
  const client = await clientOf(program);
  const newest = async () => Date.parse((await client.statement('x', { order: 'newest' })).entries[0]?.at);
  for (const days of [0, -1, 365]) {
    setClock(days);
    await client.fault({ type: 'kill', node: 'North' });
    await send(client);
    expect(Math.abs((await newest()) - Date.now() - days * 86_400_000)).toBeLessThan(3_600_000);
  }
  await expect.poll(async () => (await client.health()).problems, patiently).toEqual([]);
  expect(await client.audit()).toMatchObject({ ok: true });
  const [{ id }] = (await client.transfers({ order: 'oldest', after: 1 })).transfers;
  expect((await client.timeline(id)).steps.length).toBeGreaterThan(1);
});

describe('a test that is interrupted leaves nothing behind', () => {
  async function interrupt(backend: unknown) {
    const folder = newFolder();
    const temporary = join(folder, 'tmp');
    mkdirSync(temporary);
    const kit = pathToFileURL(join(packageRoot, 'dist/services/test-kit/index.js'));
    const script = `
      const { startNetwork } = await import('${kit}');
      const network = await startNetwork(${JSON.stringify({ backend, network: twoBanks, timeoutMs: 120_000 })});
      await network.transfer({ from: 'x', to: 'y', amount: 1 });
      await network.settled();
      await network.inject({ type: 'pause', node: 'North' });
      console.log('under way');`;
    const variables = { TMPDIR: temporary, TEMP: temporary, TMP: temporary };
    const program = run(folder, [process.execPath, '--input-type=module', '-e', script], variables);
    await program.printed(/under way/);
    expect(readdirSync(temporary)).toHaveLength(1);
    const family = canListProcesses ? descendantsOf(program.child.pid) : [];
    await program.stop('SIGINT');
    await expect.poll(() => readdirSync(temporary), patiently).toEqual([]);
    if (canListProcesses) await expect.poll(() => stillRunning(family), patiently).toEqual([]);
  }

  test('embedded', () => interrupt('embedded'));

  test.skipIf(!hasServerBinaries())('on shared servers', async () => {
    const servers = await startServers('servers');
    onTestFinished(() => servers.dispose());
    await interrupt(servers.urls);
    expect(await query(servers.urls.postgres, `SELECT FROM pg_database WHERE datname LIKE 'queuebank%'`)).toEqual([]);
    const redis = new Redis(servers.urls.redis);
    expect(await redis.keys('*').finally(() => redis.disconnect())).toEqual([]);
  });
});

import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Client } from '../../shared/client/client.ts';
import { findPostgres, hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { startPostgres } from '../../shared/host/servers/postgres.ts';
import { startRedis } from '../../shared/host/servers/redis.ts';
import { blocksOf } from '../docs/pages.ts';
import { cli, Program, patiently, temporaryFolder } from './processes.ts';

// The runbook's own commands, on servers that outlive each run of the network.

describe.skipIf(!hasServerBinaries() || process.platform !== 'linux')('on your own servers', () => {
  const folder = temporaryFolder();
  const [backUp, rebuildBank, restoreAll] = blocksOf('docs/backups.md', 'bash');
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let redis: typeof postgres;

  beforeAll(async () => {
    postgres = await startPostgres({ directory: join(folder.path, 'production') });
    redis = await startRedis({ directory: join(folder.path, 'redis') });
    mkdirSync(join(folder.path, 'bin'));
    writeFileSync(join(folder.path, 'bin/queuebank'), `#!/bin/sh\nexec "${process.execPath}" "${cli}" "$@"\n`, {
      mode: 0o755,
    });
  });
  afterAll(async () => {
    await Promise.all([postgres?.close(), redis?.close()]);
    folder.remove();
  });

  async function shell(script: string, consoleUrl = '') {
    const { hostname: PGHOST, port: PGPORT, username: PGUSER, password: PGPASSWORD } = new URL(postgres.url);
    const PATH = [join(folder.path, 'bin'), findPostgres(), process.env.PATH].join(delimiter);
    const env = { PATH, PGHOST, PGPORT, PGUSER, PGPASSWORD, QUEUEBANK_URL: consoleUrl };
    return (await promisify(execFile)('/bin/sh', ['-ec', script], { cwd: folder.path, env })).stdout;
  }

  function startUp(...args: string[]) {
    const servers = [`--postgres=${postgres.url}`, `--redis=${redis.url}`];
    const program = new Program(process.execPath, [cli, 'up', '--port=0', ...servers, ...args], { cwd: folder.path });
    onTestFinished(async () => void (await program.stop()));
    return program;
  }

  async function up(...args: string[]) {
    const program = startUp(...args);
    const url = await program.consoleUrl();
    const client = new Client({ url, retryForMs: 90_000 });
    const balances = async () =>
      Object.fromEntries((await client.accounts()).accounts.map(({ id, balance }) => [id, balance]));
    const send = async (transfer) =>
      (await client.getTransfer((await client.transfer(transfer)).id, { waitSeconds: 90 })).status;
    const atRest = () => expect.poll(() => client.state(), patiently).toSatisfy(isAtRest);
    return { program, url, client, balances, send, atRest };
  }

  const isAtRest = ({ idle, queues }) => idle && queues.every(({ sender }) => sender === 'streaming');

  test('a restore of every database makes no money from a job that was left over', async () => {
    const first = await up();
    await first.send({ from: 'A1', to: 'A2', amount: 1 });
    await first.atRest();
    const before = await first.balances();
    await first.program.stop();
    await shell(backUp);

    const second = await up();
    await second.atRest();
    await second.client.fault({ type: 'stop', node: 'B' });
    await second.client.transfer({ from: 'A1', to: 'A2', amount: 10 });
    await expect.poll(second.balances, patiently).toMatchObject({ A1: '89.00' });
    // Killed, so that it has no chance to tidy up.
    await second.program.stop('SIGKILL');
    await shell(restoreAll);

    const third = await up();
    await third.atRest();
    expect(await third.balances()).toEqual(before);
    expect(await third.client.audit()).toMatchObject({ ok: true });
  });

  test('a rebuilt bank keeps every outcome, from a backup or from none', async () => {
    const { client, url, send, balances, atRest } = await up();
    await client.openAccount({ id: 'carol', bank: 'A', balance: 0, overdraft: false });
    const outcomes = {
      early: await send({ id: 'early', from: 'carol', to: 'bob', amount: 30 }),
      funds: await send({ id: 'funds', from: 'alice', to: 'carol', amount: 50, route: 'holding' }),
      late: await send({ id: 'late', from: 'carol', to: 'A2', amount: 40 }),
    };
    expect(outcomes).toEqual({ early: 'refused', funds: 'settled', late: 'settled' });
    await client.withdraw({ atm: 'ATM1', account: 'A1', amount: 20 });
    await atRest();
    const before = await balances();

    // The second time there is no backup, and the bank is still running when its database goes.
    for (const script of [rebuildBank, rebuildBank.replace(/^(pg_restore|queuebank fault stop).*$/gm, '')]) {
      expect(await shell(script, url)).toMatch(/has processed \d+ messages again/);
      expect((await client.state()).queues.filter(({ halted }) => halted)).toEqual([]);
      await atRest();
      expect(await balances()).toEqual(before);
      for (const [id, status] of Object.entries(outcomes))
        expect(await client.getTransfer(id)).toMatchObject({ status });
    }
    expect(await send({ from: 'carol', to: 'bob', amount: 10 })).toBe('settled');
    expect(await client.audit()).toMatchObject({ ok: true });
    await expect(client.rebuild('A')).rejects.toThrow('A has lost nothing');
    await expect(client.rebuild('C')).rejects.toThrow('takes requests from outside');
  });

  test('up says so, and what to do, if the databases are from different moments', async () => {
    await shell('dropdb --force queuebank_a; pg_restore --create --dbname=postgres backup/a.dump');
    const { program, client } = await up();
    expect(program.output).toMatch(/Halted: Q1, A>C\. .* Run "queuebank rebuild A"/);
    expect(program.output).not.toContain('Ready');
    await client.rebuild('A');
  });

  test('a copy on another host, with the same port and the same Redis, leaves its original alone', async () => {
    const production = await up();
    await production.atRest();
    const before = await production.balances();
    await shell('pg_basebackup --checkpoint=fast --no-sync --pgdata=staging/cluster');
    cpSync(join(folder.path, 'production/password'), join(folder.path, 'staging/password'));
    const settings = { listen_addresses: '127.0.0.2', port: new URL(postgres.url).port };
    const copy = await startPostgres({ directory: join(folder.path, 'staging'), settings });
    onTestFinished(() => copy.close());

    const staging = await up(`--postgres=${copy.url.replace('127.0.0.1', '127.0.0.2')}`, '--data=staging-data');
    for (let count = 0; count < 5; count++)
      expect(await staging.send({ from: 'A1', to: 'A2', amount: 1 })).toBe('settled');
    expect(await production.balances()).toEqual(before);
    expect(await production.send({ from: 'A1', to: 'A2', amount: 1 })).toBe('settled');
    expect(await production.client.audit()).toMatchObject({ ok: true });
  });

  test('a second network on the same books is refused, even after a restart of the server, unless it has a name', async () => {
    const first = await up();
    await postgres.restart();
    await expect
      .poll(() => shell(`psql -Atc "SELECT count(*) FROM pg_locks WHERE objsubid = 2" postgres`), patiently)
      .toBe('1\n');
    const rival = startUp('--data=other', `--postgres=${postgres.url.replace(/postgres$/, 'queuebank_c')}`);
    expect(await rival.status).toBe(2);
    expect(rival.output).toMatch(/^error: Another network is running on the databases queuebank_\* .* --name\.\n$/);

    const keys = new Redis(redis.url);
    onTestFinished(() => keys.disconnect());
    const prefixes = async () => new Set((await keys.keys('*')).map((key) => key.split(':')[0]));
    await first.atRest();
    const [balances, prefixesBefore] = [await first.balances(), await prefixes()];
    const named = await up('--name=Staging');
    expect(named.program.output).toContain('/queuebank_staging_c');
    await named.send({ from: 'A1', to: 'A2', amount: 10 });
    expect(await named.balances()).toMatchObject({ A1: '90.00', A2: '110.00' });
    expect(await first.balances()).toEqual(balances);
    await named.program.stop();
    expect(await prefixes()).toEqual(prefixesBefore);
  });
});

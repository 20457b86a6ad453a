import { Redis } from 'ioredis';
import { afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { waitingJobs, waitingRanges } from './support/jobs.ts';
import {
  banksOnly,
  entriesOf,
  expectRecovered,
  finalStatus,
  networkForSuite,
  onEveryNode,
  ownBackend,
  twoAccounts,
} from './support/networks.ts';
import { databaseOf, dropDatabases, sessionOn } from './support/sessions.ts';

const network = networkForSuite({ ...banksOnly, backend: ownBackend, proxies: true });
afterEach(async () => {
  await Promise.all([network.postgres.start(), network.redis.start()]);
  await expectRecovered(network);
});

const pids = async () => (await network.state()).nodes.map(({ pid }) => pid as number);

describe('Redis', () => {
  test('restarted empty, it loses jobs that are then sent again, by the same processes', async () => {
    const { from, to } = await twoAccounts(network);
    const before = await pids();
    await network.inject({ type: 'cut', node: 'B' });
    await network.transfer({ from, to, amount: 10 });
    await network.until('the job', () => waitingJobs(network, 'B'));
    await network.redis.restart();
    await network.inject({ type: 'heal', node: 'B' });
    await network.settled();
    expect(await entriesOf(network, to)).toEqual(['credit 10.00']);
    expect(await pids()).toEqual(before);
  });

  test('nodes that start without it accept a transfer, name the outage, and settle when it comes', async () => {
    const { from, to } = await twoAccounts(network);
    await onEveryNode(network, 'stop');
    await network.redis.crash();
    await onEveryNode(network, 'start');
    const { id, status } = await network.transfer({ from, to, amount: 10 });
    expect(status).toBe('pending');
    expect((await network.state()).broker.up).toBe(false);
    await expect(network.settled({ timeoutMs: 0 })).rejects.toThrow('the broker is down');
    await network.redis.start();
    expect(await finalStatus(network, id)).toBe('settled');
  });

  test('while it is down SIGTERM ends each node within 5 s, whether or not the node ever reached it', async () => {
    const { from, to } = await twoAccounts(network);
    await network.redis.crash();
    for (const _life of ['that lost Redis', 'that never had it']) {
      await network.transfer({ from, to, amount: 10 });
      const before = await pids();
      for (const pid of before) process.kill(pid, 'SIGTERM');
      const gone = async () => (await network.control.nodes()).every(({ pid }) => !before.includes(pid as number));
      await network.until('the nodes to exit', gone, { timeoutMs: 5_000 });
      await onEveryNode(network, 'start');
    }
    await network.redis.start();
    await network.settled();
    expect(await network.balances(from, to)).toEqual({ [from]: '80.00', [to]: '120.00' });
  });

  test('a wipe leaves alone what else is on it', async () => {
    const redis = new Redis(network.redis.url);
    onTestFinished(() => redis.disconnect());
    const keys = ['session:1', 'bull:A:wait', `${network.control.broker.namespace}-other:A:wait`];
    for (const key of keys) await redis.set(key, 'kept');
    await network.inject({ type: 'wipe-broker' });
    expect(await redis.mget(keys)).toEqual(['kept', 'kept', 'kept']);
  });

  test('out of memory it takes no jobs, and they follow when there is room', async () => {
    const { from, to } = await twoAccounts(network);
    const redis = new Redis(network.redis.url);
    onTestFinished(() => redis.disconnect());
    await redis.config('SET', 'maxmemory', '1');
    const { id } = await network.transfer({ from, to, amount: 10 });
    await network.until('a refused job', async () => (await redis.info('errorstats')).includes('OOM'));
    await redis.config('SET', 'maxmemory', '0');
    expect(await finalStatus(network, id)).toBe('settled');
  });
});

describe('PostgreSQL', () => {
  test('crashed in the middle of a stream of transfers, it loses none, and no node dies', async () => {
    const { from, to } = await twoAccounts(network);
    const before = await pids();
    let sent = 0;
    let crashed = false;
    const clients = [1, 2, 3, 4].map(async () => {
      for (; !crashed; sent++) await network.transfer({ from, to, amount: 1, route: sent % 2 ? 'direct' : undefined });
    });
    await network.until('some traffic', () => sent >= 20);
    await network.postgres.restart();
    crashed = true;
    await Promise.all(clients);
    await network.settled();
    expect(await network.balance(to)).toBe(`${100 + sent}.00`);
    expect(await pids()).toEqual(before);
  });

  test('a message whose every delivery failed is applied once the database is back', async () => {
    const { from, to } = await twoAccounts(network);
    const server = await sessionOn(network, 'A', 'postgres');
    await server.query(`ALTER DATABASE ${databaseOf(network, 'A')} ALLOW_CONNECTIONS false`);
    await server.query('SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1', [
      databaseOf(network, 'A'),
    ]);
    let delivered = false;
    const stopWatching = network.control.watch((event) => {
      delivered ||= event.type === 'received' && event.node === 'A';
    });
    await network.transfer({ from, to, amount: 10 });
    await network.until('the job to fail', async () => delivered && (await waitingJobs(network, 'A')) === 0);
    stopWatching();
    await expect(network.settled({ timeoutMs: 0 })).rejects.toThrow('the database of A is down');

    await server.query(`ALTER DATABASE ${databaseOf(network, 'A')} ALLOW_CONNECTIONS true`);
    await network.transfer({ from, to, amount: 10 });
    await network.settled();
    expect(await network.balance(from)).toBe('80.00');
  });

  test('nodes that start ten seconds before it say what they wait for, and then work', async () => {
    await onEveryNode(network, 'stop');
    await dropDatabases(network);
    await network.postgres.crash();
    const startedAtMs = Date.now();
    await onEveryNode(network, 'start');
    const waiting = (await network.logs()).filter(({ msg }) => msg === 'waiting for PostgreSQL');
    expect(
      waiting
        .slice(-3)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['A', 'B', 'C']);
    const before = await pids();
    await network.until('ten seconds', () => Date.now() - startedAtMs >= 10_000);

    await network.postgres.start();
    expect(await finalStatus(network, (await network.transfer({ from: 'A1', to: 'A2', amount: 10 })).id)).toBe(
      'settled',
    );
    expect(await network.balance('A1')).toBe('90.00');
    expect(await pids()).toEqual(before);
  });

  test('recreated beside a Redis that still holds jobs, it applies none of them', async () => {
    await onEveryNode(network, 'stop');
    await dropDatabases(network);
    await onEveryNode(network, 'start');
    await network.transfer({ from: 'A1', to: 'A2', amount: 33 });
    await network.transfer({ from: 'A1', to: 'A2', amount: 44 });
    await network.settled();
    await onEveryNode(network, 'stop');
    for (const queue of ['Q1', 'Q2', 'A>C']) await network.deliver(queue, 1);
    await network.deliver('Q1', 2);

    await dropDatabases(network);
    await onEveryNode(network, 'start');
    await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
    await network.settled();
    // The new transfer may overtake the old jobs.
    await network.until('the old jobs to be taken', async () => (await waitingRanges(network, 'A')) === 0);
    expect(await entriesOf(network, 'A1')).toEqual(['debit -10.00']);
  });
});

describe.each([false, true])('a healed black hole (connections lost: %s)', (loseConnections) => {
  test.each(['broker', 'database'] as const)('between a bank and its %s needs no new traffic', async (link) => {
    const { from, to } = await twoAccounts(network);
    const before = await pids();
    const hole = network.blackHole('A', link);
    const { id } = await network.transfer({ from, to, amount: 10 });
    await network.until('the credit', async () => (await network.balance(to)) === '110.00');
    await network.until("the broker's socket time-out", async () => (await network.queue('Q1')).stalledMs > 3_000);
    expect(await network.balance(from)).toBe('100.00');
    hole.heal({ loseConnections });
    await network.settled();
    expect(await finalStatus(network, id)).toBe('settled');
    expect(await entriesOf(network, from)).toEqual(['debit -10.00']);
    expect(await pids()).toEqual(before);
  });
});

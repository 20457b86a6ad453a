import { expect, test } from 'vitest';
import { redisBytes } from '../../services/test-kit/chaos/memory.ts';
import { queuebank } from './support/command.ts';
import { waitingJobs } from './support/jobs.ts';
import {
  banksOnly,
  expectSettledAndClean,
  finalStatus,
  linksStreaming,
  networkForTest,
  ownBackend,
} from './support/networks.ts';

const megabyte = 2 ** 20;

test('a backlog for a stopped bank holds up nobody else, stays out of Redis, and drains in full ranges', async () => {
  const network = await networkForTest({ ...banksOnly, backend: ownBackend });
  await linksStreaming(network);
  await network.transfer({ id: 'local', from: 'alice', to: 'bob', amount: 1 });
  await network.inject({ type: 'stop', node: 'B' });
  let queued = 0;
  async function queueUntil(total: number) {
    while (queued < total) {
      await network.batch(
        Array.from({ length: 10_000 }, () => ({ id: `t${queued++}`, from: 'A1', to: 'A2', amount: 0.01 })),
      );
    }
    await network.until('A to catch up', async () => (await network.queue('Q1')).nq === total);
    return redisBytes(network.redis.url);
  }
  const early = await queueUntil(20_000);
  // The 80,000 further credits would take about 6 MB there.
  expect((await queueUntil(100_000)) - early).toBeLessThan(2 * megabyte);
  expect(await waitingJobs(network, 'B')).toBeLessThan(30);
  expect(await network.queue('Q2')).toMatchObject({ head: 100_000, nq: 0 });
  const listed = async (...args: string[]) => (await queuebank('transfers', '--url', network.url, ...args)).stdout;
  expect(await listed('--status', 'settled', '--newest')).toMatch(/ local .* settled\s*$/);
  expect(await listed('--status', 'settled', '--after', '1')).toBe('No more settled transfers.\n');

  await network.inject({ type: 'start', node: 'B' });
  await expectSettledAndClean(network);
  expect(await network.balances('A1', 'A2')).toEqual({ A1: '-900.00', A2: '1100.00' });
  expect((await network.sql('B', 'SELECT FROM processed')).length).toBeLessThan(25);
});

test('ten banks and 100,000 accounts settle transfers between every pair of banks', async () => {
  const banks = Array.from({ length: 10 }, (_, index) => `bank${index}`);
  const accounts = Array.from({ length: 100_000 }, (_, index) => ({
    id: `acct${index}`,
    bank: banks[index % 10],
    balance: 100,
    overdraft: index % 20 < 10,
  }));
  const network = await networkForTest({
    network: { banks, clearing: 'bank4', accounts, atms: [{ id: 'ATM1', timeout: 30 }] },
  });
  expect(await network.queue('Q5')).toMatchObject({ from: 'bank4', to: 'bank5', head: 0, nq: 0 });

  const transfers = Array.from({ length: 100 }, (_, pair) => ({
    id: `pair${pair}`,
    from: `acct${pair}`,
    to: `acct${99_990 + Math.floor(pair / 10)}`,
    amount: 3,
  }));
  await network.batch(transfers);
  for (const { id } of transfers) expect(await finalStatus(network, id)).toBe('settled');
  expect(await network.withdraw({ atm: 'ATM1', account: 'acct99999', amount: 130 })).toMatchObject({
    status: 'dispensed',
  });
  await expectSettledAndClean(network);
  expect(await network.balances('acct57', 'acct99990', 'acct99999')).toEqual({
    acct57: '97.00',
    acct99990: '130.00',
    acct99999: '0.00',
  });
  expect(await network.audit()).toMatchObject({ openingTotal: '10000000.00' });
});

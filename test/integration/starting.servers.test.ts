import { expect, test } from 'vitest';
import { banksOnly, expectSettledAndClean, networkForTest, onEveryNode } from './support/networks.ts';
import { dropDatabases } from './support/sessions.ts';

test('two copies of every node, started together on empty databases ten times, migrate and seed once', {
  timeout: 300_000,
}, async () => {
  const network = await networkForTest({
    network: {
      banks: ['A', 'C'],
      clearing: 'C',
      atms: [{ id: 'ATM1' }],
      accounts: [
        { id: 'A1', bank: 'A', balance: 100 },
        { id: 'bob', bank: 'C', balance: 500 },
      ],
    },
  });
  const nodes = ['A', 'C', 'ATM1'];
  const copies = await Promise.all(nodes.map((node) => network.secondWorker(node)));
  const onEveryCopy = (type: 'stop' | 'start') =>
    Promise.all([onEveryNode(network, type), ...copies.map((copy) => copy.inject({ type }))]);

  for (let round = 1; round <= 10; round++) {
    await onEveryCopy('stop');
    await dropDatabases(network);
    await onEveryCopy('start');
    await network.transfer({ from: 'A1', to: 'bob', amount: 10 });
    await expectSettledAndClean(network);
    expect(await network.balances('A1', 'bob')).toEqual({ A1: '90.00', bob: '510.00' });
    const processes = [
      ...(await network.control.nodes()),
      ...(await Promise.all(copies.map((copy) => copy.describe()))),
    ];
    expect(processes.map(({ restarts }) => restarts)).toEqual(Array(6).fill(round));
  }
});

test('with a pool of two connections, ten requests at once, half of them replays, are all answered', async () => {
  const network = await networkForTest({
    ...banksOnly,
    adjustNode: (settings) => ({ ...settings, maxConnections: 2 }),
  });
  const send = async (index: number) => {
    const { id, replayed } = await network.transfer({ id: `k${index}`, from: 'A1', to: 'A2', amount: 1 });
    return { replayed, status: (await network.client.getTransfer(id, { waitSeconds: 60 })).status };
  };
  for (let index = 0; index < 5; index++) await send(index);
  const answers = await Promise.all(Array.from({ length: 10 }, (_, index) => send(index)));
  expect(answers).toEqual(Array.from({ length: 10 }, (_, index) => ({ replayed: index < 5, status: 'settled' })));
  expect(await network.balance('A1')).toBe('90.00');
  await expectSettledAndClean(network);
});

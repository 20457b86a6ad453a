import { afterEach, describe, expect, test } from 'vitest';
import {
  banksOnly,
  entriesOf,
  expectRecovered,
  finalStatus,
  networkForSuite,
  openAccount,
} from './support/networks.ts';

const network = networkForSuite(banksOnly);
afterEach(() => expectRecovered(network));

test('ten dollars go from A1 to A2 as message 1 of each queue', async () => {
  const { id, status, route } = await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
  expect({ status, route }).toEqual({ status: 'pending', route: 'direct' });
  expect(await finalStatus(network, id)).toBe('settled');
  expect(await network.balances('A1', 'A2')).toEqual({ A1: '90.00', A2: '110.00' });
  expect([await network.queue('Q1'), await network.queue('Q2')]).toMatchObject([
    { head: 1, nq: 1 },
    { head: 1, nq: 1 },
  ]);
});

const pairs = ['A', 'B', 'C'].flatMap((payerBank) => ['A', 'C'].map((payeeBank) => [payerBank, payeeBank]));

describe.each(pairs)('from bank %s to bank %s', (payerBank, payeeBank) => {
  const local = payerBank === 'C' && payeeBank === 'C';

  async function pay(amount: number, { overdraft = false, payeeClosed = false } = {}) {
    const from = await openAccount(network, payerBank, 100, overdraft);
    const to = await openAccount(network, payeeBank);
    if (payeeClosed) await network.client.closeAccount(to);
    const { id, route } = await network.transfer({ from, to, amount });
    const status = await finalStatus(network, id);
    return { route, status, payer: await network.balance(from), payee: await network.balance(to) };
  }

  test('a payer with an overdraft pays directly, past zero', async () => {
    const route = local ? 'local' : 'direct';
    expect(await pay(150, { overdraft: true })).toEqual({ route, status: 'settled', payer: '-50.00', payee: '250.00' });
  });

  test('a payer with none pays through holding, down to zero and no further', async () => {
    const route = local ? 'local' : 'holding';
    expect(await pay(100)).toEqual({ route, status: 'settled', payer: '0.00', payee: '200.00' });
    expect(await pay(100.01)).toEqual({ route, status: 'refused', payer: '100.00', payee: '100.00' });
  });

  test.each([true, false])('a credit to a closed account comes back (overdraft %s)', async (overdraft) => {
    const status = local ? 'refused' : 'returned';
    expect(await pay(30, { overdraft, payeeClosed: true })).toMatchObject({ status, payer: '100.00', payee: '100.00' });
  });
});

test('the money can be watched in A3, and passes through A4', async () => {
  const [from, to] = [await openAccount(network, 'A', 100, false), await openAccount(network, 'B')];
  await network.inject({ type: 'cut', node: 'A' });
  const { id } = await network.transfer({ from, to, amount: 10 });
  expect(await network.balances('A3', 'A4', to)).toEqual({ A3: '10.00', A4: '0.00', [to]: '100.00' });
  await network.inject({ type: 'heal', node: 'A' });
  expect(await finalStatus(network, id)).toBe('settled');
  const { entries } = await network.client.statement('A4', { order: 'newest', limit: 2 });
  expect(entries).toMatchObject([
    { reference: id, amount: '-10.00', balance: '0.00' },
    { reference: id, amount: '10.00', balance: '10.00' },
  ]);
});

test('of forty transfers that race for funds enough for fourteen, fourteen settle', async () => {
  const [from, to] = [await openAccount(network, 'A', 100, false), await openAccount(network, 'B')];
  const accepted = await Promise.all(Array.from({ length: 40 }, () => network.transfer({ from, to, amount: 7 })));
  const statuses = await Promise.all(accepted.map(({ id }) => finalStatus(network, id)));
  expect(statuses.toSorted()).toEqual([...Array(26).fill('refused'), ...Array(14).fill('settled')]);
  expect(await network.balances(from, to)).toEqual({ [from]: '2.00', [to]: '198.00' });
});

test('a batch goes through holding in a few transactions, not one each', async () => {
  const [from, to] = [await openAccount(network, 'A', 1500, false), await openAccount(network, 'B', 0)];
  await network.settled();
  const commits = async () => (await network.sql('C', 'SELECT FROM outbox')).length;
  const before = await commits();
  await network.batch(Array.from({ length: 2000 }, (_, index) => ({ id: `batch-${index}`, from, to, amount: 1 })));
  await network.settled();
  expect(await network.balances(from, to)).toEqual({ [from]: '0.00', [to]: '1500.00' });
  expect((await commits()) - before).toBeLessThan(10);
});

test('a bounced credit is refunded once and blocks nothing behind it', async () => {
  const [from, gone, to] = [
    await openAccount(network, 'A'),
    await openAccount(network, 'B'),
    await openAccount(network, 'B'),
  ];
  await network.client.closeAccount(gone);
  await network.inject({ type: 'duplicate', queue: 'B>C', rate: 1 }, { type: 'duplicate', queue: 'Q1', rate: 1 });
  await network.batch([
    { id: 'bounces', from, to: gone, amount: 10 },
    { id: 'behind', from, to, amount: 5 },
  ]);
  expect([await finalStatus(network, 'bounces'), await finalStatus(network, 'behind')]).toEqual([
    'returned',
    'settled',
  ]);
  await network.inject({ type: 'duplicate', queue: 'B>C', rate: 0 }, { type: 'duplicate', queue: 'Q1', rate: 0 });
  expect(await entriesOf(network, from)).toEqual(['debit -10.00', 'debit -5.00', 'refund 10.00']);
});

test('a closed account pays nobody, and keeps its balance', async () => {
  const from = await openAccount(network, 'A');
  await network.client.closeAccount(from);
  expect(await network.transfer({ from, to: 'A2', amount: 1 })).toMatchObject({
    status: 'refused',
    reason: 'payer-closed',
  });
  expect(await network.client.account(from)).toMatchObject({ closed: true, balance: '100.00' });
});

test('a refusal stands after funds arrive and its messages are delivered twice more', async () => {
  const [from, to] = [await openAccount(network, 'A'), await openAccount(network, 'B')];
  const { id } = await network.transfer({ from, to, amount: 150, route: 'holding' });
  expect(await finalStatus(network, id)).toBe('refused');
  await network.transfer({ from: 'alice', to: from, amount: 100 });
  await network.settled();

  for (const [name, sender, peer] of [
    ['Q1', 'C', 'A'],
    ['A>C', 'A', 'C'],
  ]) {
    const [{ seq }] = await network.sql(
      sender,
      'SELECT seq::int FROM messages WHERE peer = $1 AND strpos(message, $2) > 0',
      [peer, id],
    );
    const { skipped } = await network.queue(name);
    await network.deliver(name, seq);
    await network.deliver(name, seq);
    await network.until(`two skips on ${name}`, async () => (await network.queue(name)).skipped >= skipped + 2);
  }
  expect(await finalStatus(network, id)).toBe('refused');
  expect(await entriesOf(network, from)).toEqual(['credit 100.00']);
  expect(await entriesOf(network, to)).toEqual([]);
});

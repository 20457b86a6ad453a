import { afterEach, expect, test } from 'vitest';
import { Client } from '../../services/test-kit/index.ts';
import { waitingJobs } from './support/jobs.ts';
import {
  banksOnly,
  entriesOf,
  expectRecovered,
  finalStatus,
  linksStreaming,
  networkForSuite,
  twoAccounts,
} from './support/networks.ts';

const network = networkForSuite(banksOnly);
afterEach(() => expectRecovered(network));

test('a transaction that dies leaves no gap in the numbers of a queue', async () => {
  await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
  await network.inject({ type: 'crash-at', node: 'C', point: 'submit:before-commit' });
  const lost = await fetch(`${network.url}/v1/transfers`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': 'never-repeated' },
    body: JSON.stringify({ from: 'A1', to: 'A2', amount: 7 }),
  });
  expect(lost.status).toBe(503);
  await network.crashed('C');
  await network.transfer({ from: 'A1', to: 'A2', amount: 5 });
  await network.settled();
  const numbers = await network.sql('C', `SELECT peer || seq AS number FROM messages ORDER BY 1`);
  expect(numbers.map(({ number }) => number)).toEqual(['A1', 'A2', 'B1', 'B2']);
  expect(await network.balance('A1')).toBe('85.00');
});

test.each([
  ['submit:before-commit', false],
  ['submit:after-commit', true],
] as const)('a key retried after a kill at %s pays once', async (point, replayed) => {
  const { from, to } = await twoAccounts(network);
  await network.inject({ type: 'crash-at', node: 'C', point });
  expect(await network.transfer({ id: point, from, to, amount: 10 })).toMatchObject({ replayed });
  await network.crashed('C');
  await network.settled();
  expect(await entriesOf(network, from)).toEqual(['debit -10.00']);
});

test('messages delivered second, third, first are applied in order', async () => {
  const { from, to } = await twoAccounts(network);
  const { nq } = await network.queue('Q1');
  await network.inject({ type: 'cut', node: 'C' });
  for (const amount of [1, 2, 4]) await network.transfer({ from, to, amount });
  for (const place of [2, 3, 1]) await network.deliver('Q1', nq + place);
  await network.until('the first message', async () => (await network.queue('Q1')).nq > nq);
  expect(await entriesOf(network, from)).toEqual(['debit -1.00']);

  await network.inject({ type: 'heal', node: 'C' });
  await network.settled();
  expect(await entriesOf(network, from)).toEqual(['debit -1.00', 'debit -2.00', 'debit -4.00']);
  expect(await network.balance(from)).toBe('93.00');
});

test('a settled transfer still reads settled with B stopped and C restarted', async () => {
  const { id } = await network.transfer({ ...(await twoAccounts(network)), amount: 10 });
  expect(await finalStatus(network, id)).toBe('settled');
  await network.inject({ type: 'stop', node: 'B' }, { type: 'kill', node: 'C' });
  expect(await network.client.getTransfer(id)).toMatchObject({ status: 'settled' });
  await network.inject({ type: 'start', node: 'B' });
});

test('kill ends the process, and another takes its place at the same address', async () => {
  const before = await network.node('A');
  await network.inject({ type: 'kill', node: 'A' });
  expect(() => process.kill(before.pid as number, 0)).toThrow('ESRCH');
  await network.settled();
  expect(await network.node('A')).toMatchObject({ up: true, url: before.url, restarts: before.restarts + 1 });
});

test.each([
  ['stop', 'start'],
  ['pause', 'resume'],
  ['cut', 'heal'],
] as const)('%s holds up one bank alone, until %s', async (fault, cure) => {
  const { from, to } = await twoAccounts(network);
  await network.inject({ type: fault, node: 'B' });
  const { id } = await network.transfer({ from, to, amount: 10 });
  await network.until('the debit', async () => (await network.balance(from)) === '90.00');
  expect(await network.balance(to)).toBe('100.00');
  expect(await network.client.getTransfer(id)).toMatchObject({ status: 'pending' });
  expect(await network.audit()).toMatchObject({ ok: true, inFlight: '10.00' });
  await network.inject({ type: cure, node: 'B' });
  expect(await finalStatus(network, id)).toBe('settled');
  expect(await network.balance(to)).toBe('110.00');
});

test.each(['drop', 'duplicate', 'delay'] as const)(
  '%s misdelivers jobs, and each transfer still posts once',
  async (type) => {
    const { from, to } = await twoAccounts(network);
    let struck = 0;
    const stopWatching = network.control.watch((event) => {
      if (event.type === 'misdelivered' && event.how === type) struck += 1;
    });
    await network.inject({ type, queue: 'Q1', rate: 1 });
    for (let count = 0; count < 5; count++) await network.transfer({ from, to, amount: 1 });
    await network.until('two misdeliveries', () => struck >= (type === 'duplicate' ? 1 : 2));
    stopWatching();
    if (type === 'drop') expect(await network.balance(from)).toBe('100.00');
    await network.inject({ type, queue: 'Q1', rate: 0 });
    await network.settled();
    expect(await entriesOf(network, from)).toEqual(Array(5).fill('debit -1.00'));
  },
);

test('jobs erased from the broker are sent again with no new traffic and no restart', async () => {
  const { from, to } = await twoAccounts(network);
  await network.inject({ type: 'cut', node: 'B' });
  await network.transfer({ from, to, amount: 10 });
  await network.until('the job', () => waitingJobs(network, 'B'));
  await network.inject({ type: 'cut', node: 'C' }, { type: 'wipe-broker' });
  expect(await waitingJobs(network, 'B')).toBe(0);
  await network.inject({ type: 'heal', node: 'B' }, { type: 'heal', node: 'C' });
  await network.settled();
  expect(await entriesOf(network, to)).toEqual(['credit 10.00']);
});

test('workers go on after the broker is wiped under them, again and again', async () => {
  const { from, to } = await twoAccounts(network);
  for (let count = 0; count < 5; count++) {
    await Promise.all([network.transfer({ from, to, amount: 1 }), network.inject({ type: 'wipe-broker' })]);
  }
  await network.settled();
  expect(await network.balances(from, to)).toEqual({ [from]: '95.00', [to]: '105.00' });
});

test('a job that a killed worker held is taken up once, not at every restart', async () => {
  const { from, to } = await twoAccounts(network);
  await network.inject({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
  await network.transfer({ from, to, amount: 10 });
  await network.crashed('A');
  await network.settled();
  const { skipped } = await network.queue('Q1');
  await network.inject({ type: 'kill', node: 'A' });
  await network.settled();
  await linksStreaming(network);
  expect(await network.queue('Q1')).toMatchObject({ skipped });
});

test('a repeated order to open an account waits for that order, not for what was queued since', async () => {
  const impatient = new Client({ url: network.url, retryForMs: 0 });
  const account = { id: 'late', bank: 'B', balance: 5 };
  await network.inject({ type: 'cut', node: 'B' });
  await expect(impatient.openAccount(account)).rejects.toMatchObject({ status: 503 });
  await network.inject({ type: 'heal', node: 'B' });
  await network.settled();

  await network.inject({ type: 'cut', node: 'B' });
  await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
  expect(await impatient.openAccount(account)).toMatchObject({ id: 'late' });
  await network.inject({ type: 'heal', node: 'B' });
});

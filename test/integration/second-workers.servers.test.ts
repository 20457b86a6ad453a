import { afterEach, expect, onTestFinished, test } from 'vitest';
import {
  banksOnly,
  entriesOf,
  expectRecovered,
  finalStatus,
  networkForSuite,
  twoAccounts,
} from './support/networks.ts';
import { blocked, sessionOn } from './support/sessions.ts';

const network = networkForSuite(banksOnly);
afterEach(() => expectRecovered(network));

async function secondWorker(node: string) {
  const worker = await network.secondWorker(node);
  onTestFinished(() => worker.dispose());
  return worker;
}

test('a transfer held open just before its commit is not overtaken through a second process', async () => {
  const second = await secondWorker('C');
  const session = await sessionOn(network, 'C');
  // A deferred trigger runs as the first part of COMMIT.
  await session.query(`
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON transfers INITIALLY DEFERRED
      FOR EACH ROW WHEN (NEW.id = 'held') EXECUTE FUNCTION hold();
    SELECT pg_advisory_lock(7)`);
  const held = network.transfer({ id: 'held', from: 'A1', to: 'A2', amount: 10 });
  await blocked(network, 'C', 1);
  const other = second.client.transfer({ from: 'A1', to: 'A2', amount: 20 });
  await blocked(network, 'C', 2);
  await session.query('SELECT pg_advisory_unlock(7)');
  await Promise.all([held, other]);

  await network.settled();
  expect(await entriesOf(network, 'A1')).toEqual(['debit -10.00', 'debit -20.00']);
  expect(await network.balances('A1', 'A2')).toEqual({ A1: '70.00', A2: '130.00' });
  expect([(await network.queue('Q1')).nq, (await network.queue('Q2')).nq]).toEqual([2, 2]);
});

/** Leaves the first worker of A inside the transaction that applies a debit, and a second one waiting to apply it too. */
async function twoWorkersOnOneMessage() {
  const { from, to } = await twoAccounts(network);
  const session = await sessionOn(network, 'A');
  await session.query('BEGIN; LOCK entries IN SHARE MODE');
  const { id } = await network.transfer({ from, to, amount: 10 });
  await blocked(network, 'A', 1);
  await network.inject({ type: 'pause', node: 'A' });
  await secondWorker('A');
  await network.deliver('Q1', (await network.queue('Q1')).head);
  await blocked(network, 'A', 2);
  return { id, from, release: () => session.query('COMMIT') };
}

test('one message given to two workers at the same moment posts once', async () => {
  const { from, release } = await twoWorkersOnOneMessage();
  const { skipped } = await network.queue('Q1');
  await network.inject({ type: 'resume', node: 'A' });
  await release();
  await network.until('the skip', async () => (await network.queue('Q1')).skipped > skipped);
  expect(await entriesOf(network, from)).toEqual(['debit -10.00']);
});

test('a worker frozen in its transaction does not hold up the other, and does no harm when thawed', async () => {
  const { id, from, release } = await twoWorkersOnOneMessage();
  const { pid } = await network.node('A');
  await release();
  expect(await finalStatus(network, id)).toBe('settled');
  await network.inject({ type: 'resume', node: 'A' });
  expect(await finalStatus(network, (await network.transfer({ from, to: 'A2', amount: 1 })).id)).toBe('settled');
  expect(await entriesOf(network, from)).toEqual(['debit -10.00', 'debit -1.00']);
  expect(await network.node('A')).toMatchObject({ pid, up: true });
});

test('with two workers for every bank, the same keys sent through both move the money once', async () => {
  const { from, to } = await twoAccounts(network);
  const [, , second] = await Promise.all(['A', 'B', 'C'].map(secondWorker));
  for (let round = 0; round < 10; round++) {
    const transfers = Array.from({ length: 10 }, (_, index) => ({
      id: `both-${round}-${index}`,
      from,
      to,
      amount: 1,
      route: index % 2 ? ('holding' as const) : undefined,
    }));
    await Promise.all([network.batch(transfers), second.client.batch(transfers.toReversed())]);
  }
  await network.settled();
  expect(await network.balances(from, to)).toEqual({ [from]: '0.00', [to]: '200.00' });
});

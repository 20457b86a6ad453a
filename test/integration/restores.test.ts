import { afterEach, beforeEach, expect, test } from 'vitest';
import type { Backup } from '../../services/test-kit/index.ts';
import { queuebank } from './support/command.ts';
import { waitingRanges } from './support/jobs.ts';
import { banksOnly, expectSettledAndClean, finalStatus, linksStreaming, networkForSuite } from './support/networks.ts';

const network = networkForSuite(banksOnly);
const nodes = ['A', 'B', 'C'];
const backUpAll = () => Promise.all(nodes.map((node) => network.backup(node)));
let old: Backup[];
let latest: Backup[];

beforeEach(async () => {
  await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
  await network.settled();
  old = await backUpAll();
  await network.transfer({ from: 'A1', to: 'A2', amount: 10 });
  await network.settled();
  latest = await backUpAll();
});

// What an operator does next: stop everything, go back to one consistent state, start.
afterEach(async () => {
  for (const node of nodes) await network.inject({ type: 'stop', node });
  for (const backup of latest) await backup.restore();
  await Promise.all(nodes.map((node) => network.inject({ type: 'start', node })));
  await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
  await expectSettledAndClean(network);
});

const resumed = () => network.until('the halt to end', async () => !(await network.queue('Q1')).halted);
const haltOf = (queue: string) => network.until(`${queue} to halt`, async () => (await network.queue(queue)).halted);

test('a restored receiver halts its link with no new traffic, fails the audit, and holds up no other bank', async () => {
  await old[0].restore();
  expect(await haltOf('Q1')).toContain('The database of A has lost commits');
  expect((await network.audit()).ok).toBe(false);
  expect((await network.client.health()).ok).toBe(false);
  await expect(network.settled()).rejects.toThrow('halted');

  const { id } = await network.transfer({ from: 'A2', to: 'bob', amount: 1 });
  expect(await finalStatus(network, id)).toBe('settled');
  expect(await network.queue('Q1')).toMatchObject({ backlog: 1 });
});

test('a halted link takes on no debts, and a repeat is still answered', async () => {
  const earlier = { id: 'earlier', from: 'A1', to: 'A2', amount: 1 };
  await network.transfer(earlier);
  await network.settled();
  const before = await network.balance('A2');
  await old[0].restore();
  await network.until(
    'C to know',
    async () => (await network.sql('C', 'SELECT FROM links WHERE halt_reason > $1', [''])).length,
  );
  await network.inject({ type: 'stop', node: 'A' }, { type: 'kill', node: 'C' });

  const problem = { status: 503, code: 'link-halted', detail: expect.stringMatching(/Q1.*A has lost commits/) };
  await expect(network.transfer({ from: 'A1', to: 'A2', amount: 5 })).rejects.toMatchObject({ problem });
  await expect(network.client.closeAccount('A1')).rejects.toMatchObject({ problem });
  const { results } = await network.batch([earlier, { id: 'new', from: 'bob', to: 'A1', amount: 5 }]);
  expect(results).toMatchObject([{ replayed: true }, { error: problem }]);
  expect(await network.balance('A2')).toBe(before);
});

test.each([
  ['every database', nodes, 'stop'],
  ['every database, under running nodes', nodes, 'cut'],
  ['only the sender, with the receiver stopped', ['C'], 'stop'],
  ['only the sender, with the receiver paused', ['C'], 'pause'],
])('a job left by the undone future moves no money after a restore of %s', async (_name, restored, fault) => {
  const before = await network.balances('alice', 'A2');
  await network.inject({ type: fault, node: 'B' });
  await network.transfer({ from: 'alice', to: 'A2', amount: 10 });
  await network.until('the job to wait', async () => (await waitingRanges(network, 'B')) > 0);
  // A pause of less than a second is not noticed, and no real restore is that quick.
  if (fault === 'pause') await network.until('a long pause', async () => (await network.queue('Q2')).stalledMs > 1_100);

  if (fault !== 'cut') for (const node of restored) await network.inject({ type: 'stop', node });
  for (const node of restored) await latest[nodes.indexOf(node)].restore({ running: true });
  await network.inject({ type: { stop: 'start', cut: 'heal', pause: 'resume' }[fault], node: 'B' });
  await network.until('B to read its inbox', async () => (await waitingRanges(network, 'B')) === 0);
  await network.liftFaults();
  await expectSettledAndClean(network);
  expect(await network.balances('alice', 'A2')).toEqual(before);
});

test('a restored clearing bank takes no work from its start, says what to do, and loses nothing by that', async () => {
  const local = { id: 'local', from: 'alice', to: 'bob', amount: 1 };
  await old[2].restore();
  const nextStep = expect.stringMatching(/C has lost commits.* Stop C and bring its database to its last commit/);
  for (const transfer of [{ from: 'A1', to: 'A2', amount: 1 }, local]) {
    await expect(network.transfer(transfer)).rejects.toMatchObject({ problem: { status: 503, detail: nextStep } });
  }
  for (const queue of ['Q1', 'Q2']) expect(await haltOf(queue)).toEqual(nextStep);
  expect((await network.client.health()).problems).toContainEqual(nextStep);
  expect((await network.audit()).violations).toContainEqual(expect.objectContaining({ message: nextStep }));
  expect(await network.logs()).toContainEqual(expect.objectContaining({ name: 'C', cause: nextStep }));
  expect((await queuebank('status', `--url=${network.url}`)).stdout).toEqual(nextStep);

  await latest[2].restore();
  await network.until('every halt to end', async () => (await network.client.health()).ok);
  expect(await network.transfer(local)).toMatchObject({ status: 'settled', replayed: false });
});

test('a rebuild does not report success while the paused clearing bank keeps the link halted', async () => {
  await linksStreaming(network);
  // Bank A gets the message only once C is paused, so that its replies are left waiting.
  await network.inject({ type: 'drop', queue: 'Q1', rate: 1 });
  const later = await network.transfer({ from: 'A1', to: 'A2', amount: 5, route: 'holding' });
  await network.inject({ type: 'pause', node: 'C' });
  await network.deliver('Q1', (await network.queue('Q1')).head);
  await network.until("A's replies to wait", async () => (await waitingRanges(network, 'C')) > 0);
  await old[0].restore({ running: true });
  await expect(network.client.rebuild('A')).rejects.toThrow(/still halted. C is paused. Run "queuebank repair"/);

  await network.liftFaults();
  await resumed();
  expect(await finalStatus(network, later.id)).toBe('settled');
  await expectSettledAndClean(network);
});

test('a restored sender that has reused the numbers is found by their tokens, and nothing is skipped in silence', async () => {
  const before = await network.balance('A1');
  await network.inject({ type: 'cut', node: 'C' });
  await old[2].restore();
  const { id } = await network.transfer({ from: 'A1', to: 'A2', amount: 20 });
  await network.transfer({ from: 'A1', to: 'A2', amount: 30 });
  await network.inject({ type: 'heal', node: 'C' });
  expect(await haltOf('Q1')).toContain('a different message');
  expect(await network.balance('A1')).toBe(before);
  expect(await network.client.getTransfer(id)).toMatchObject({ status: 'pending' });
  expect((await network.audit()).ok).toBe(false);
});

test('a restore under a running node is found at the next message', async () => {
  await old[0].restore({ running: true });
  await network.transfer({ from: 'A1', to: 'A2', amount: 5 });
  expect(await haltOf('Q1')).toContain('The database of A has lost commits');
});

test('a halt outlives a restart, and ends when the newer data is put back', async () => {
  await old[0].restore();
  await haltOf('Q1');
  await network.inject({ type: 'stop', node: 'A' }, { type: 'start', node: 'A' });
  await haltOf('Q1');
  await latest[0].restore();
  await resumed();
  await network.transfer({ from: 'A1', to: 'A2', amount: 5 });
  await expectSettledAndClean(network);
});

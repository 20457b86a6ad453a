import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startConsole } from '../../services/console/console.ts';
import { stateView } from '../../shared/api/state.ts';
import type { Fault } from '../../shared/model/faults.ts';
import { type Answer, call } from './http.ts';
import { patiently, type Served, serve } from './served.ts';

const token = 'open-sesame';
let network: Served;
beforeAll(async () => {
  network = await serve({ token });
});
afterAll(() => network?.close());

const tenDollars = { from: 'A1', to: 'A2', amount: 10 };
const state = async () => stateView.parse(await network.client.state());
const node = async (id: string) => (await state()).nodes.find((other) => other.id === id);
const queue = async (name: string) => (await state()).queues.find((other) => other.name === name);
const inject = (fault: Fault) => network.client.fault(fault);
const problems = async () => (await network.client.health()).problems;
const healthy = () => expect.poll(problems, patiently).toEqual([]);

function expectUnavailable({ status, headers, body }: Answer, detail: RegExp) {
  expect([status, headers['retry-after'], body.detail]).toEqual([503, '1', expect.stringMatching(detail)]);
}

test('a new network is healthy, and every count is zero', async () => {
  await healthy();
  const { nodes, queues, idle } = await state();
  expect(nodes.map(({ id, kind, up }) => `${id} ${kind} ${up}`)).toEqual([
    'A bank true',
    'B bank true',
    'C clearing true',
    'ATM1 atm true',
    'ATM2 atm true',
  ]);
  expect(queues.map(({ name }) => name)).toEqual(['Q1', 'Q2', 'C>ATM1', 'C>ATM2', 'A>C', 'B>C', 'ATM1>C', 'ATM2>C']);
  for (const each of queues) expect(each).toMatchObject({ head: 0, nq: 0, skipped: 0, halted: false, backlog: 0 });
  expect(idle).toBe(true);
});

test('a stopped bank shows in the state, the timeline, the metrics and the health', async () => {
  await inject({ type: 'stop', node: 'B' });
  expect(await node('B')).toMatchObject({ up: false, state: 'stopped', pid: null, database: { up: true } });
  expect(await network.client.account('A2')).toMatchObject({ bank: 'B', balance: '100.00' });
  expect(await network.client.statement('A2')).toMatchObject({ opening: '100.00', entries: [] });

  await network.client.transfer({ id: 'late', ...tenDollars });
  await expect.poll(() => queue('Q1'), patiently).toMatchObject({ head: 1, nq: 1, receipt: 1 });
  expect(await network.client.getTransfer('late', { waitSeconds: 0.1 })).toMatchObject({ status: 'pending' });
  expect((await network.client.timeline('late')).waiting).toEqual([{ node: 'B', queue: 'Q2', seq: 1, kind: 'credit' }]);
  expect(await network.client.audit()).toMatchObject({ ok: true, inFlight: '10.00' });
  expect(await state()).toMatchObject({ idle: false });

  const metrics = await network.call('/metrics');
  expect(metrics.headers['content-type']).toMatch(/^text\/plain; version=0.0.4/);
  expect(metrics.text.split('\n')).toEqual(
    expect.arrayContaining([
      'queuebank_queue_backlog{queue="Q2",from="C",to="B"} 1',
      'queuebank_queue_nq{queue="Q1",from="C",to="A"} 1',
      expect.stringMatching(/^queuebank_queue_backlog_age_seconds\{queue="Q2".*\} (?!0$)[\d.]+$/),
      '# TYPE queuebank_queue_resent_total counter',
      'queuebank_node_up{node="B"} 0',
      'queuebank_broker_up 1',
    ]),
  );
  expect(await network.call('/health')).toMatchObject({ status: 503, body: { ok: false } });
  expect(await problems()).toContain('B is stopped.');

  await inject({ type: 'start', node: 'B' });
  expect(await network.client.getTransfer('late', { waitSeconds: 60 })).toMatchObject({ status: 'settled' });
  await healthy();
});

test('with the clearing bank stopped, state and timelines still answer, and the client rides it out', async () => {
  await inject({ type: 'stop', node: 'C' });
  expectUnavailable(await network.call('/v1/transfers', { key: 'patient', body: tenDollars }), /C is stopped/);
  expect(await queue('Q2')).toMatchObject({ head: 1, nq: 1, sender: null });
  expect((await network.client.timeline('late')).transfer.status).toBe('settled');
  expect(await network.balance('A1')).toBe('90.00');

  const sending = network.client.transfer({ id: 'patient', ...tenDollars });
  await inject({ type: 'start', node: 'C' });
  await sending;
  await network.settle();
  expect(await network.balance('A1')).toBe('80.00');
});

test('a paused node holds up no request, not even one that was waiting on it', async () => {
  await inject({ type: 'drop', queue: 'Q2', rate: 1 });
  await network.client.transfer({ id: 'frozen', ...tenDollars });
  const waiting = network.call('/v1/transfers/frozen?wait=60');
  expect(await queue('Q2')).toMatchObject({ misdeliveries: { drop: 1, duplicate: 0, delay: 0 } });
  await inject({ type: 'pause', node: 'C' });
  expectUnavailable(await waiting, /C is paused/);
  expectUnavailable(await network.call('/v1/transfers', { key: 'never', body: tenDollars }), /C is paused/);
  expect(await node('C')).toMatchObject({ up: false, state: 'paused' });
  await inject({ type: 'resume', node: 'C' });
  expect((await network.call('/v1/transfers/never')).status).toBe(404);
});

test('health reports a queue that does not move, though every process is up', async () => {
  await expect
    .poll(problems, { ...patiently, interval: 250 })
    .toEqual([expect.stringMatching(/^Q2 has stood at 2 of 3/)]);
  expect((await queue('Q2'))?.resent).toBeGreaterThan(0);
  await inject({ type: 'drop', queue: 'Q2', rate: 0 });
  await network.settle();
  await healthy();
});

test('an armed crash point shows until it fires, and a duplicate counts as a skip', async () => {
  const before = await node('A');
  await inject({ type: 'crash-at', node: 'A', point: 'apply:before-commit' });
  await inject({ type: 'duplicate', queue: 'Q2', rate: 1 });
  expect(await node('A')).toMatchObject({ crashAt: ['apply:before-commit'] });
  await network.client.transfer(tenDollars);
  await network.settle();
  await expect.poll(() => node('A'), patiently).toMatchObject({ up: true, crashAt: [], restarts: 1, url: before?.url });
  await expect.poll(async () => (await queue('Q2'))?.skipped, patiently).toBeGreaterThan(0);
  await inject({ type: 'duplicate', queue: 'Q2', rate: 0 });
});

describe('a token', () => {
  test.each([undefined, 'Bearer wrong', token])(
    'is not met by %j, at the console or at a node',
    async (authorization) => {
      const headers = authorization ? { authorization } : {};
      const urls = ['/v1/state', '/v1/accounts/A1', '/metrics'].map((path) => network.url + path);
      for (const url of [...urls, `${(await node('A'))?.url}/v1/accounts/A1`]) {
        expect(await call(url, { headers })).toMatchObject({ status: 401, body: { code: 'token-required' } });
      }
      const fault = await call(`${network.url}/v1/faults`, { headers, body: { type: 'kill', node: 'B' } });
      expect(fault.status).toBe(401);
    },
  );

  test('is needed to listen beyond loopback', async () => {
    await expect(startConsole({ control: network.control, host: '0.0.0.0', port: 0 })).rejects.toThrow(/Set a token/);
  });
});

test('a port in use gets one line', async () => {
  const port = Number(new URL(network.url).port);
  await expect(startConsole({ control: network.control, host: '127.0.0.1', port })).rejects.toThrow(
    `Port ${port} is in use`,
  );
});

test('while the servers are down, counts are the last known and no password shows', async ({ skip }) => {
  const { servers, databaseUrls, broker, logFile } = network.control;
  if (!servers) return skip('needs PostgreSQL and Redis binaries');
  await network.settle();
  const { head, nq } = (await queue('Q1')) ?? {};
  await Promise.all([servers.postgres.crash(), servers.redis.crash()]);
  await expect
    .poll(problems, patiently)
    .toEqual(expect.arrayContaining(['The database of C is down.', 'The broker is down.']));
  expect(await queue('Q1')).toMatchObject({ head, nq });
  expect(await state()).toMatchObject({ idle: false, broker: { up: false } });

  const failing = ['/v1/audit', '/v1/accounts', '/v1/accounts/A1', '/v1/transfers/late', '/v1/transfers/late/timeline'];
  const failures = await Promise.all(failing.map((path) => network.call(path)));
  for (const failure of failures) expectUnavailable(failure, /database/);
  const others = await Promise.all(
    ['/v1/state', '/health', '/metrics', '/v1/audit/stream'].map((path) => network.call(path)),
  );
  const shown = [...failures, ...others].map(({ text }) => text).join() + (await readFile(logFile, 'utf8'));
  for (const url of [...databaseUrls.values(), broker.url]) {
    const { password } = new URL(url);
    expect(password).not.toBe('');
    expect(shown).not.toContain(password);
  }
  expect(shown).not.toContain(token);

  await Promise.all([servers.postgres.start(), servers.redis.start()]);
  await healthy();
});

test('a link whose histories have diverged shows as halted, with the reason', async () => {
  await network.settle();
  await inject({ type: 'stop', node: 'A' });
  await network.sql('A', "UPDATE links SET token = 'another history'");
  await inject({ type: 'start', node: 'A' });
  await expect.poll(() => queue('Q1'), patiently).toMatchObject({ halted: expect.any(String) });
  expect(await problems()).toContainEqual(expect.stringMatching(/^Q1 is halted: ./));
  expect((await network.call('/metrics')).text).toContain('queuebank_queue_halted{queue="Q1",from="C",to="A"} 1');
  // It is the clearing bank that has lost commits, so its other links stop too.
  expect(await queue('Q2')).toMatchObject({ halted: expect.stringContaining('The database of C has lost commits') });
});

import { describe, expect, onTestFinished, test } from 'vitest';
import { maxOpenStreams } from '../../services/console/live/open-streams.ts';
import type { Update } from '../../shared/api/live.ts';
import { linesOf } from '../../shared/client/transport.ts';
import { emptyRecap, recapAfter } from '../../shared/live/recap.ts';
import { describeEvent } from '../../shared/report/wording.ts';
import { expectSettledAndClean, networkForSuite } from '../integration/support/networks.ts';

const network = networkForSuite();

function post(route: string, body: object): Promise<Response> {
  const headers = { 'content-type': 'application/json' };
  return fetch(`${network.url}/v1/live/${route}`, { method: 'POST', headers, body: JSON.stringify(body) });
}

async function openStream() {
  const closing = new AbortController();
  const close = () => closing.abort();
  onTestFinished(close);
  const response = await fetch(`${network.url}/v1/live/stream`, { signal: closing.signal });
  const updates: Update[] = [];
  const read = async () => {
    for await (const line of linesOf(response)) updates.push(JSON.parse(line));
  };
  read().catch(() => {});
  /** The stream's own clock: it brings a measurement each second. */
  const seconds = (count: number) => {
    const from = updates.length;
    return network.until(
      'measurements',
      () => updates.slice(from).filter((update) => update.measurement).length > count,
    );
  };
  const latest = <Part extends keyof Update>(part: Part) => updates.findLast((update) => part in update)?.[part];
  const journal = () => updates.reduce(recapAfter, emptyRecap).journal;
  const inBroker = (name: string) => latest('picture')?.queues.find((queue) => queue.name === name)?.inBroker;
  return { status: response.status, updates, seconds, close, latest, journal, inBroker };
}

const repeats = async () => (await network.state()).queues.map(({ skipped, resent }) => skipped + resent);

describe('held deliveries', () => {
  test('need an open page', async () => {
    expect((await post('pace', { pace: 'step' })).status).toBe(422);
  });

  test('wait in the outbox, go one queue at a time, and cause no resend, skip or time-out', async () => {
    const stream = await openStream();
    await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    await network.settled();
    const before = await repeats();
    await post('pace', { pace: 'step' });
    await network.transfer({ from: 'A1', to: 'A2', amount: 9 });
    const withdrawal = network.withdraw({ atm: 'ATM1', account: 'alice', amount: 5 });
    // Longer than any probe waits, and than the ATM's time-out.
    await stream.seconds(3);
    expect(await network.balances('A1', 'A2', 'alice')).toEqual({ A1: '99.00', A2: '101.00', alice: '1000.00' });

    await post('step', { queue: 'Q2' });
    await network.until('the credit', async () => (await network.balance('A2')) === '110.00');
    expect(await network.balance('A1')).toBe('99.00');

    await post('pace', { pace: 'slow' });
    expect(await withdrawal).toMatchObject({ status: 'dispensed', mode: 'normal' });
    await post('pace', { pace: 'normal' });
    await expectSettledAndClean(network);
    expect(await repeats()).toEqual(before);
  });

  test('are let go when the last page closes', async () => {
    const stream = await openStream();
    await post('pace', { pace: 'step' });
    const { id } = await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    stream.close();
    await network.settled();
    expect((await network.client.getTransfer(id)).status).toBe('settled');
    expect((await network.control.nodes()).map(({ faults }) => faults.pace)).not.toContain('step');
  });
});

describe('the stream of events', () => {
  const patiently = { timeout: 60_000 };

  test('has every message written before it is applied', async () => {
    const stream = await openStream();
    await stream.seconds(1);
    const known = stream.journal().length;
    for (let sent = 0; sent < 10; sent++) {
      await network.transfer({ from: 'A1', to: 'A2', amount: 1, route: sent % 2 ? 'holding' : 'direct' });
      await network.settled();
    }
    await stream.seconds(1);
    const commits = stream
      .journal()
      .slice(known)
      .filter((event) => event.type === 'committed');
    const written = new Map<string, number>();
    for (const { applied, enqueued } of commits) {
      for (const { queue, last } of applied) expect(written.get(queue)).toBeGreaterThanOrEqual(last);
      for (const { queue, last } of enqueued) written.set(queue, last);
    }
    expect(commits.flatMap(({ applied }) => applied).length).toBeGreaterThanOrEqual(20);
  });

  test('gives a later page the same journal and the same broker, and has a line for each outcome', async () => {
    const first = await openStream();
    await network.inject({ type: 'stop', node: 'B' }, { type: 'cut', node: 'ATM1' });
    await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    await network.transfer({ from: 'A1', to: 'bob', amount: 9_999, route: 'holding' });
    await network.withdraw({ atm: 'ATM1', account: 'alice', amount: 5 });
    await expect.poll(() => first.inBroker('Q2'), patiently).toBeTruthy();
    const second = await openStream();
    await expect.poll(() => second.inBroker('Q2'), patiently).toEqual(first.inBroker('Q2'));
    await network.inject({ type: 'wipe-broker' });
    await expect.poll(() => second.inBroker('Q2'), patiently).toBeNull();
    await network.liftFaults();
    await network.settled();
    await second.seconds(1);
    expect(second.journal()).toEqual(first.journal());
    expect(
      second
        .journal()
        .map((event) => describeEvent(event, String))
        .join('\n'),
    ).toMatch(
      /B is stopped.*B crashes.*as refused \(insufficient-funds\).*declined offline.*Repair all.*B is running again.*B commits/s,
    );
  });

  test('names what will be delivered next, oldest first, and delivers just that', async () => {
    const stream = await openStream();
    const held = () => stream.latest('controls')?.held.map(({ queue }) => queue);
    await post('pace', { pace: 'step' });
    await network.transfer({ from: 'A1', to: 'A2', amount: 1 });
    await network.transfer({ from: 'alice', to: 'A2', amount: 1 });
    await expect.poll(held, patiently).toEqual(['Q1', 'Q2', 'the list for A4']);
    await Promise.all([post('step', {}), post('step', {})]);
    await expect.poll(held, patiently).toEqual(['the list for A4', 'A>C', 'B>C']);
    await post('pace', { pace: 'normal' });
    await expectSettledAndClean(network);
  });

  test('takes back one crash point and leaves the other', async () => {
    for (const point of ['apply:before-commit', 'apply:after-commit'] as const) {
      await network.inject({ type: 'crash-at', node: 'A', point });
    }
    await post('disarm', { node: 'A', point: 'apply:before-commit' });
    expect((await network.state()).nodes[0]?.crashAt).toEqual(['apply:after-commit']);
    await network.liftFaults();
  });
});

test('under load the stream samples, and says so', async () => {
  const { updates } = await openStream();
  let sent = 0;
  await network.until('sampling', async () => {
    await network.batch(Array.from({ length: 200 }, () => ({ id: `load-${++sent}`, from: 'A1', to: 'A2', amount: 1 })));
    return updates.some(({ sampled }) => sampled);
  });
  await network.settled();
  await network.until('calm', () => updates.findLast(({ sampled }) => sampled !== undefined)?.sampled === false);
});

test('one stream too many is refused, until another closes', async () => {
  const streams = [];
  while (streams.at(-1)?.status !== 503 && streams.length <= maxOpenStreams) streams.push(await openStream());
  expect(streams.at(-1)?.status).toBe(503);
  streams[0]?.close();
  await network.until('a place', async () => (await openStream()).status === 200);
});

test('the page comes with a strict policy, and no other file comes at all', async () => {
  const policy = (await fetch(network.url)).headers.get('content-security-policy');
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|data:/);
  expect((await fetch(`${network.url}/assets/..%2Findex.html`)).status).toBe(404);
});

test.each([
  ['pace', { pace: 'fast' }, 400],
  ['step', { queue: 'Q9' }, 404],
  ['traffic', { perSecond: 1e9 }, 422],
])('%s refuses %j', async (route, body, status) => {
  expect((await post(route, body)).status).toBe(status);
});

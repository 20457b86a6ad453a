import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Update } from '../../shared/api/live.ts';
import { paces } from '../../shared/control/pace.ts';
import { readShippedScenario } from '../../shared/input/shipped-scenarios.ts';
import { emptyRecap, recapAfter } from '../../shared/live/recap.ts';
import { SimulatedNetwork } from '../../shared/live/simulated/simulated-network.ts';
import { tourIds } from '../../shared/live/tours/catalog.ts';
import { crashPoints } from '../../shared/model/crash-points.ts';
import { type Fault, misdeliveryTypes, nodeFaultTypes } from '../../shared/model/faults.ts';
import { defaultNetwork, nodesOf, queuesOf } from '../../shared/model/network.ts';
import { describeEvent } from '../../shared/report/wording.ts';
import { type Safeguard, safeguards } from '../../shared/safeguards/safeguards.ts';
import { runWithout, shortestFailure } from '../../shared/safeguards/shortest-failure.ts';
import { Random } from '../../shared/sim/random.ts';

// The clock is a fake one, so a minute of slow motion takes no time.
const scenarios = new Map(
  await Promise.all(tourIds.map(async (id) => [id as string, await readShippedScenario(id)] as const)),
);
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

function open(removed: Safeguard[] = []) {
  const network = new SimulatedNetwork(defaultNetwork, async (name) => scenarios.get(name) ?? expect.fail(name));
  onTestFinished(() => network.close());
  network.runWithout(removed);
  const shown: Update = {};
  let recap = emptyRecap;
  const leave = network.live.join((update) => {
    Object.assign(shown, update);
    recap = recapAfter(recap, update);
  });
  const client = network.client();
  const balances = async (...ids: string[]) => Promise.all(ids.map(async (id) => (await client.account(id)).balance));
  const send = async (id: string, more = {}) => {
    const answer = client.transfer({ id, from: 'A1', to: 'A2', amount: 10, ...more }).catch((error) => error.message);
    await pass(1);
    return answer;
  };
  const told = () => recap.journal.map((event) => describeEvent(event, String));
  return { network, live: network.live, client, shown, balances, send, told, leave, recap: () => recap };
}

describe('the simulated network', () => {
  test.each(tourIds)('plays the tour %s to its end, twice, and gives the pace back', async (id) => {
    const { live, shown } = open();
    await live.command('pace', { pace: 'slow' });
    for (const freshAccounts of [false, true]) {
      await live.command('tour', { action: 'start', id });
      for (let waited = 0; shown.controls?.tour?.state === 'playing' && waited < 200; waited++) await pass(1);
      expect(shown.controls?.tour).toMatchObject({ state: 'finished', freshAccounts });
    }
    await live.command('tour', { action: 'close' });
    expect(shown.controls?.pace).toBe('slow');
    expect(shown.totals?.verdict).toBe('passes');
  });

  test('holds deliveries step by step, with no resend, and tells a crash after its commit', async () => {
    const { live, client, shown, send, balances, told } = open();
    await live.command('pace', { pace: 'step' });
    await client.fault({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
    await send('t1');
    await pass(30);
    expect(shown.controls?.held.map(({ queue }) => queue)).toEqual(['Q1', 'Q2']);
    await Promise.all([live.command('step', {}), pass(5)]);
    expect(await balances('A1', 'A2')).toEqual(['90.00', '100.00']);
    expect(told().slice(1, 7)).toEqual([
      'C commits: records t1; enqueues Q1 #1 (debit A1 10.00); enqueues Q2 #1 (credit A2 10.00).',
      'A commits: A1 - 10.00 = 90.00; NQ of Q1 = 1; enqueues A>C #1 (receipt through 1).',
      'A reaches apply:after-commit.',
      'A dies. Its database keeps what was committed.',
      'A is running again.',
      'A commits: skips a message that NQ covers.',
    ]);
  });

  test('leaves it to the caller to ask again, and answers timelines, statements and outboxes', async () => {
    const { network, client, send } = open();
    await client.fault({ type: 'crash-at', node: 'C', point: 'submit:before-commit' });
    expect(await send('t1', { memo: 'rent' })).toBe('C did not answer.');
    expect((await client.transfers()).transfers).toEqual([]);
    expect(await send('t1', { memo: 'rent' })).toMatchObject({ status: 'pending', replayed: false });
    expect(await send('t2', { to: 'nobody' })).toMatch(/nobody/);
    expect((await client.timeline('t1')).steps.map(({ action }) => action)).toEqual([
      'accepted',
      'debited',
      'credited',
    ]);
    expect((await client.statement('A2')).entries).toMatchObject([
      { counterparty: 'A1', memo: 'rent', balance: '110.00' },
    ]);
    const [{ at }] = (await client.transfers()).transfers;
    expect(Date.now() - Date.parse(at)).toBeLessThan(3_000);
    expect((await network.outbox('Q1', undefined)).messages).toMatchObject([{ text: 'debit A1 10.00', key: 't1', at }]);
  });

  test('passes its audit at every moment of traffic, faults and changes of pace, and settles after them', async () => {
    const random = new Random(7);
    const seeded = vi.spyOn(Math, 'random').mockImplementation(() => random.between(0, 999_999) / 1_000_000);
    onTestFinished(() => seeded.mockRestore());
    const { live, client, shown } = open();
    await live.command('traffic', { running: true, perSecond: 5 });
    for (let second = 0; second < 60; second++) {
      const node = random.pick(nodesOf(defaultNetwork));
      await client.fault(
        random.pick<Fault>([
          { type: random.pick(nodeFaultTypes), node },
          { type: 'crash-at', node, point: random.pick(crashPoints) },
          { type: random.pick(misdeliveryTypes), queue: random.pick(queuesOf(defaultNetwork)).name, rate: 0.5 },
          { type: 'wipe-broker' },
        ]),
      );
      if (second % 5 === 0) await live.command('pace', { pace: random.pick(paces) });
      if (second % 8 === 0) await client.liftFaults();
      client.withdraw({ atm: 'ATM1', account: 'A1', amount: 1 }).catch(() => {});
      await pass(1);
      expect(shown.totals).toMatchObject({ verdict: 'passes', findings: [] });
    }
    await live.command('traffic', { running: false });
    await live.command('pace', { pace: 'normal' });
    await client.liftFaults();
    await pass(10);
    expect((await client.transfers({ limit: 1_000 })).transfers.length).toBeGreaterThan(100);
    expect([(await client.state()).idle, (await client.audit()).violations]).toEqual([true, []]);
  });

  test('says how far the equation trails the picture, while the auditor repeats an old round', async () => {
    const { network, live, shown } = open();
    await live.command('traffic', { running: true, perSecond: 20 });
    await pass(2);
    expect(shown.totalsBehindSeconds).toBe(0);
    const slow = vi.spyOn(network, 'totals').mockResolvedValue(await network.totals());
    await pass(4);
    expect(shown.totalsBehindSeconds).toBe(4);
    slow.mockRestore();
    await pass(1);
    expect(shown.totalsBehindSeconds).toBe(0);
  });

  test('tells a small rate of loss as it is', async () => {
    const { client, told } = open();
    await client.fault({ type: 'drop', queue: 'Q1', rate: 0.004 });
    await pass(1);
    expect(told()).toEqual(['From now on 0.4% of the jobs on Q1 are lost.']);
  });

  test('measures half a transfer a second as that, and nothing while no page is open', async () => {
    const { live, leave, recap } = open();
    await live.command('traffic', { running: true });
    await pass(30);
    for (const { transfersPerSecond } of recap().measurements.slice(-10))
      expect(transfersPerSecond).toBeCloseTo(0.5, 0.4);
    leave();
    await pass(40);
    let later = emptyRecap;
    live.join((update) => {
      later = recapAfter(later, update);
    });
    await pass(3);
    const gaps = later.measurements.map(({ atMs }, index, all) => atMs - (all[index - 1]?.atMs ?? atMs));
    expect(Math.max(...gaps)).toBeGreaterThan(35_000);
    expect(later.journal.map(({ type }) => type)).toContain('unwatched');
  });
});

describe('a safeguard', () => {
  const mishaps: Record<Safeguard, (page: ReturnType<typeof open>) => Promise<unknown>> = {
    outbox: async ({ client, send }) => {
      await client.fault({ type: 'crash-at', node: 'C', point: 'submit:after-commit' });
      await send('t1');
    },
    nq: async ({ client, send }) => {
      await client.fault({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
      await send('t1');
    },
    key: async ({ send }) => [await send('t1'), await send('t1')],
    resending: async ({ client, send }) => {
      await client.fault({ type: 'drop', queue: 'Q2', rate: 1 });
      await send('t1');
      await client.liftFaults();
    },
  };
  const damage = {
    outbox: 'A2 is 10.00 short',
    nq: 'A1 is 10.00 short',
    key: 'A1 is 10.00 short',
    resending: 'A2 is 10.00 short',
  };

  test.each(safeguards)('%s is missed only when its mishap strikes', async (safeguard) => {
    const [lucky, unsafe, safe] = [open([safeguard]), open([safeguard]), open()];
    await lucky.send('t1');
    for (const page of [unsafe, safe]) await mishaps[safeguard](page);
    await pass(8);
    expect([lucky, unsafe, safe].map(({ shown }) => shown.totals?.verdict)).toEqual(['passes', 'fails', 'passes']);
    expect(unsafe.shown.totals?.findings.join()).toContain(damage[safeguard]);
    expect(await safe.balances('A1', 'A2')).toEqual(['90.00', '110.00']);
  });

  test('once out, gives no verdict while a message waits, and never takes back a double payment', async () => {
    const { client, shown, send } = open(['key']);
    const verdictAfter = async (...ids: string[]) => {
      for (const id of ids) await send(id, id === 'back' ? { from: 'A2', to: 'A1' } : {});
      await pass(2);
      return shown.totals?.verdict;
    };
    await client.fault({ type: 'stop', node: 'B' });
    expect([await verdictAfter('t1'), await verdictAfter('t1')]).toEqual(['unknown', 'fails']);
    await client.liftFaults();
    // The second double payment puts both balances right again.
    expect(await verdictAfter('back', 'back')).toBe('fails');
  });

  const combinations = Array.from({ length: 15 }, (_, index) =>
    safeguards.filter((_, bit) => (index + 1) & (1 << bit)),
  );

  test.each(combinations.map((removed) => [removed]))(
    'without %j the explorer finds a run that holds with them',
    (removed) => {
      const failure = shortestFailure(removed).failure ?? expect.fail('Nothing fails');
      const [unsafe, safe] = [runWithout(removed, failure), runWithout([], failure)];
      expect(unsafe.damage).not.toEqual([]);
      expect(unsafe.steps.length).toBeLessThanOrEqual(25);
      expect([safe.violation, safe.damage]).toEqual([null, []]);
      const mishapsIn = ({ steps }: typeof safe) =>
        steps.filter(({ kind }) => kind === 'fault' || kind === 'request').length;
      expect(mishapsIn(safe)).toBeGreaterThanOrEqual(Math.max(2, mishapsIn(unsafe)));
    },
  );

  test('with all in place, the explorer finds nothing', () => {
    expect(shortestFailure([])).toEqual({ states: expect.any(Number), failure: undefined });
  });
});

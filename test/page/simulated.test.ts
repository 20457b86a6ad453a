import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Update } from '../../shared/api/live.ts';
import { paces } from '../../shared/control/pace.ts';
import { emptyRecap, recapAfter } from '../../shared/live/recap.ts';
import { decodeHistory, encodeHistory } from '../../shared/live/simulated/action-history.ts';
import { SimulatedNetwork } from '../../shared/live/simulated/simulated-network.ts';
import { crashPoints } from '../../shared/model/crash-points.ts';
import { type Fault, misdeliveryTypes, nodeFaultTypes } from '../../shared/model/faults.ts';
import { defaultNetwork, nodesOf, queuesOf } from '../../shared/model/network.ts';
import { describeEvent } from '../../shared/report/wording.ts';
import { type Safeguard, safeguards } from '../../shared/safeguards/safeguards.ts';
import { auditWorld } from '../../shared/sim/checks/audit.ts';
import { Random } from '../../shared/sim/random.ts';

// The clock is a fake one, so a minute of slow motion takes no time.
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

function open(removed: Safeguard[] = []) {
  const network = new SimulatedNetwork(defaultNetwork);
  onTestFinished(() => network.close());
  network.runWithout(removed);
  const shown: Update = {};
  let recap = emptyRecap;
  const leave = network.live.join((update) => {
    Object.assign(shown, update);
    recap = recapAfter(recap, update);
  });
  const client = network.client();
  const balances = async (...ids: string[]) =>
    (await client.accounts()).accounts.filter(({ id }) => ids.includes(id)).map(({ balance }) => balance);
  const send = async (id: string, more = {}) => {
    const answer = client.transfer({ id, from: 'A1', to: 'A2', amount: 10, ...more }).catch((error) => error.message);
    await pass(1);
    return answer;
  };
  const told = () => recap.journal.map((event) => describeEvent(event, String));
  return { network, live: network.live, client, shown, balances, send, told, leave, recap: () => recap };
}

describe('the simulated network', () => {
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
      'C commits: records t1; queues Q1 #1 (debit $10); queues Q2 #1 (credit $10).',
      'A commits: takes $10.00 from A1, which now holds $90.00; sets its NQ for Q1 to 1; queues A to C #1 (receipt).',
      'A reaches apply:after-commit.',
      'A crashes. Its database keeps what was committed.',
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
    const { network, live, client, shown } = open();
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
    const { world } = network.simulation;
    expect([world.ledgers.areDrained(), auditWorld(world).violations]).toEqual([true, []]);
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

  test("at the demo's first rate, moves money only where the first screen shows it", async () => {
    const { live, client } = open();
    await live.command('traffic', { running: true });
    await pass(40);
    const { transfers } = await client.transfers();
    expect(new Set(transfers.flatMap(({ from, to, route }) => [from, to, route]))).toEqual(
      new Set(['A1', 'A2', 'direct']),
    );
  });

  test('tells a small rate of loss as it is', async () => {
    const { client, told } = open();
    await client.fault({ type: 'drop', queue: 'Q1', rate: 0.004 });
    await pass(1);
    expect(told()).toEqual(['From now on 0.4% of the messages in Q1 are lost.']);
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
      await client.fault({ type: 'crash-at', node: 'C', point: 'send:after-publish' });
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
    outbox: 'A2 is $10.00 short',
    nq: 'A1 is $10.00 short',
    key: 'A1 is $10.00 short',
    resending: 'A2 is $10.00 short',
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

  test('without the outbox, a transfer whose payee was never paid is not called settled', async () => {
    const page = open(['outbox']);
    await mishaps.outbox(page);
    await pass(5);
    expect((await page.client.timeline('t1')).transfer.status).toBe('pending');
  });

  test('without the outbox, money that waits in the broker is not called lost', async () => {
    const { client, send, shown } = open(['outbox']);
    await client.fault({ type: 'stop', node: 'B' });
    await send('t1');
    await pass(8);
    expect(shown.totals?.verdict).toBe('unknown');
  });
});

describe('a link', () => {
  test('brings back the same picture and verdict, after faults that depend on chance and on timing', async () => {
    const { network, live, client, send } = open(['nq', 'resending']);
    await live.command('pace', { pace: 'slow' });
    await client.fault({ type: 'drop', queue: 'Q2', rate: 0.5 });
    await client.fault({ type: 'crash-at', node: 'A', point: 'apply:after-commit' });
    for (const id of ['t1', 't2', 't3', 't4']) await send(id, { memo: 'für 家' });
    await client.fault({ type: 'stop', node: 'A' });
    await pass(10);
    const copy = new SimulatedNetwork(defaultNetwork, decodeHistory(encodeHistory(network.simulation.history)));
    onTestFinished(() => copy.close());
    expect(await copy.read()).toEqual(await network.read());
    expect((await copy.totals()).totals).toEqual({ ...(await network.totals()).totals, verdict: 'fails' });
    expect((await copy.client().getTransfer('t1')).memo).toBe('für 家');
  });

  test('says so when more has been done than it can hold', async () => {
    const { network, live } = open();
    await live.command('traffic', { running: true, perSecond: 100 });
    await pass(2);
    expect(() => decodeHistory(encodeHistory(network.simulation.history))).toThrow('than a link can hold');
  });
});

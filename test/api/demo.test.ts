import { afterAll, beforeAll, expect, test } from 'vitest';
import { runDemo } from '../../services/console/console.ts';
import { nextTransfer } from '../../shared/live/traffic.ts';
import { defaultNetwork } from '../../shared/model/network.ts';
import { patiently, type Served, serve } from './served.ts';

let network: Served;
beforeAll(async () => {
  network = await serve({ definition: { ...defaultNetwork, atms: [] } });
});
afterAll(() => network?.close());

/** The numbered lines, less their timings. */
async function story() {
  const lines: string[] = [];
  await runDemo(network.running, (line) => lines.push(line));
  network.running.traffic.stop();
  return lines.filter((line) => /^ +\d\./.test(line)).map((line) => line.trim().replace(/ \(\+\d+ ms\)$/, ''));
}

test('narrates the $10 transfer, and goes on from the stored state the next time', async () => {
  expect(await story()).toEqual([
    '1. Bank C enqueued both messages in one transaction: debit as Q1 #1, credit as Q2 #1',
    '2. Bank A debited A1 by 10.00: NQ1=1, A1=90.00',
    '3. Bank B credited A2 with 10.00: NQ2=1, A2=110.00',
  ]);
  expect((await story()).slice(1)).toEqual([
    '2. Bank A debited A1 by 10.00: NQ1=2, A1=80.00',
    '3. Bank B credited A2 with 10.00: NQ2=2, A2=120.00',
  ]);
});

test('traffic flows at the rate that is set, and leaves the books balanced', async () => {
  const { traffic } = network.running;
  expect(() => traffic.setRate(0)).toThrow(/rate must be/);
  traffic.setRate(500);
  traffic.start();
  await expect.poll(async () => (await network.client.state()).queues[0]?.nq, patiently).toBeGreaterThan(200);
  traffic.stop();
  traffic.setRate(0.1);
  await network.settle();
  expect(await network.client.audit()).toMatchObject({ ok: true });
});

test('tells the story that other accounts allow', async () => {
  await network.client.closeAccount('A1');
  await network.client.openAccount({ id: 'carol', bank: 'A', balance: 50 });
  await network.client.closeAccount('A2');
  expect(await story()).toEqual([
    expect.stringMatching(/^1. Bank C accepted by the holding route.*A3=10.00$/),
    expect.stringMatching(/^2. Bank A debited carol by 10.00; confirmed the funds.*NQ1=\d+, carol=40.00$/),
    expect.stringMatching(/^3. Bank C took 10.00 out of A3; put 10.00 in A4.*: NQ\(A>C\)=\d+, A3=0.00, A4=10.00$/),
    expect.stringMatching(/^4. Bank C took 10.00 out of A4; credited alice/),
  ]);
});

test('a long stream drains no account', () => {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const customers = defaultNetwork.accounts.map((account) => ({ ...account, opening: account.balance }));
  let lowestShare = 1;
  for (let count = 0; count < 50_000; count++) {
    if (!nextTransfer(customers, random)) throw new Error('The stream has dried up');
    for (const { balance, opening } of customers)
      lowestShare = Math.min(lowestShare, Number(balance) / Number(opening));
  }
  expect(lowestShare).toBeGreaterThan(0.5);
});

import { afterEach, describe, expect, test } from 'vitest';
import { type CrashPoint, crashPoints } from '../../services/test-kit/index.ts';
import { entriesOf, expectSettledAndClean, finalStatus, networkForSuite, openAccount } from './support/networks.ts';

// Every crash point, on every node that reaches it, on every route. Each case proves that its SIGKILL happened.

const network = networkForSuite({
  network: {
    banks: ['A', 'B', 'C'],
    clearing: 'C',
    atms: [
      { id: 'online', offlineLimit: 200, timeout: 30 },
      { id: 'offline', offlineLimit: 200, timeout: 0.1 },
    ],
    overdraftPenalty: 25,
  },
});

afterEach(() => network.liftFaults());

type Stages = Record<string, string[]>;
const carrying = ['send', 'apply'];

function cases(stages: Stages): [string, CrashPoint][] {
  return Object.entries(stages).flatMap(([node, names]) =>
    crashPoints
      .filter((point) => names.includes(point.split(':')[0]))
      .map((point): [string, CrashPoint] => [node, point]),
  );
}

async function surviving<Result>(node: string, point: CrashPoint, work: () => Promise<Result>): Promise<Result> {
  await network.settled();
  await network.inject({ type: 'crash-at', node, point });
  const result = await work();
  await network.crashed(node);
  await expectSettledAndClean(network);
  return result;
}

const paid = { status: 'settled', payer: ['debit -10.00'], payee: ['credit 10.00'] };
const refused = { status: 'refused', payer: [], payee: [] };
const returned = { status: 'returned', payer: ['debit -10.00', 'refund 10.00'], payee: [] };
const direct = ['submit', ...carrying];
const holding = [...direct, 'release'];

describe.each([
  { name: 'local', banks: 'CC', stages: { C: ['submit'] }, wanted: paid },
  { name: 'direct', banks: 'AB', overdraft: true, stages: { C: direct, A: carrying, B: carrying }, wanted: paid },
  { name: 'direct into C', banks: 'AC', overdraft: true, stages: { C: direct, A: carrying }, wanted: paid },
  { name: 'holding', banks: 'AB', stages: { C: holding, A: carrying, B: carrying }, wanted: paid },
  { name: 'holding out of C', banks: 'CB', stages: { C: holding, B: carrying }, wanted: paid },
  { name: 'holding with no funds', banks: 'AB', funds: 5, stages: { C: direct, A: carrying }, wanted: refused },
  { name: 'return', banks: 'AB', closed: true, stages: { C: holding, A: carrying, B: carrying }, wanted: returned },
])('$name', ({ banks, overdraft = false, funds = 100, closed, stages, wanted }) => {
  test.each(cases(stages as Stages))('%s dies at %s', async (node, point) => {
    const from = await openAccount(network, banks[0], funds, overdraft);
    const to = await openAccount(network, banks[1]);
    if (closed) await network.client.closeAccount(to);
    const { id } = await surviving(node, point, () => network.transfer({ from, to, amount: 10 }));
    const status = await finalStatus(network, id);
    expect({ status, payer: await entriesOf(network, from), payee: await entriesOf(network, to) }).toEqual(wanted);
  });
});

describe('withdrawal in normal mode', () => {
  test.each(cases({ online: [...carrying, 'dispense'], C: carrying, A: carrying }))(
    '%s dies at %s',
    async (node, point) => {
      const account = await openAccount(network, 'A');
      const { status } = await surviving(node, point, () => network.withdraw({ atm: 'online', account, amount: 40 }));
      // A restart declines whatever was still undecided.
      const wanted =
        node === 'online' && !point.endsWith('after-commit') ? ['declined', '100.00'] : ['dispensed', '60.00'];
      expect([status, await network.balance(account)]).toEqual(wanted);
    },
  );
});

describe('withdrawal in partition mode', () => {
  test.each(cases({ offline: [...carrying, 'dispense'], C: carrying, A: carrying }))(
    '%s dies at %s',
    async (node, point) => {
      const account = await openAccount(network, 'A');
      const { status } = await surviving(node, point, async () => {
        await network.inject({ type: 'cut', node: 'offline' });
        const answer = await network.withdraw({ atm: 'offline', account, amount: 150 });
        await network.inject({ type: 'heal', node: 'offline' });
        return answer;
      });
      // An ATM that had not yet noticed the cut was still asking when it died, and so declines.
      if (node !== 'offline' || point.endsWith('after-commit')) expect(status).toBe('dispensed');
      expect(await entriesOf(network, account)).toEqual(
        status === 'dispensed' ? ['withdrawal -150.00', 'penalty -25.00'] : [],
      );
    },
  );
});

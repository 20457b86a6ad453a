import { type Cents, formatCents } from '../../../shared/model/money.ts';
import { type Call, transfer } from '../../../shared/sim/calls.ts';
import { faultKinds } from '../../../shared/sim/storm.ts';
import type { Criterion } from './criterion.ts';
import { callInTurn, oneByOne, type Story } from './stories.ts';
import { carolPays } from './transfers.ts';

function heldTransfers(amount: () => Cents): Call[] {
  return [
    carolPays('t1', amount()),
    transfer('t2', 'dave', 'carol', amount()),
    carolPays('t3', amount()),
    transfer('t4', 'A1', 'carol', amount(), 'holding'),
    carolPays('t5', amount()),
  ];
}

const beyondTheBalance: Story = (scheduler, complain) => {
  callInTurn(scheduler, [transfer('t1', 'A1', 'A2', 150_00n, 'holding')]);
  const balance = scheduler.world.ledgers.of('A').accounts.get('A1')?.balance ?? 0n;
  if (balance >= 0n) return;
  complain(`A1 held 100.00 and paid 150.00 by the holding route, which left it at ${formatCents(balance)}.`);
};

const onlyTheOutcome = ['conservation', 'status', 'funds'] as const;

export const holding: Criterion[] = [
  {
    name: 'A transfer that has the funds settles',
    points: 10,
    ignores: onlyTheOutcome,
    stories: [
      oneByOne(carolPays('t1', 10_00n)),
      oneByOne(carolPays('t1', 10_00n), transfer('t2', 'dave', 'A1', 7_50n)),
    ],
  },
  {
    name: 'A transfer that lacks the funds is refused, and leaves nothing behind',
    points: 30,
    ignores: onlyTheOutcome,
    stories: [oneByOne(carolPays('t1', 60_00n)), oneByOne(carolPays('t1', 50_01n), carolPays('t2', 10_00n))],
  },
  {
    name: 'The last cent counts as funds, and an overdraft does not',
    points: 15,
    ignores: onlyTheOutcome,
    stories: [oneByOne(carolPays('t1', 50_00n)), beyondTheBalance],
  },
  {
    name: 'The payee is paid only with money that has been taken',
    points: 25,
    ignores: ['conservation'],
    explorations: [{ calls: [carolPays('t1', 30_00n), carolPays('t2', 40_00n)], bounds: {} }],
  },
  {
    name: 'The books balance after every commit, whatever fails',
    points: 20,
    explorations: [{ calls: [carolPays('t1', 10_00n)], bounds: { crashes: 1 } }],
    storms: { calls: heldTransfers, faults: faultKinds },
  },
];

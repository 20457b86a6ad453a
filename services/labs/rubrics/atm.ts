import type { Cents } from '../../../shared/model/money.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import { type Call, closing, transfer, withdrawal } from '../../../shared/sim/calls.ts';
import type { Scheduler } from '../../../shared/sim/scheduler.ts';
import { faultKinds } from '../../../shared/sim/storm.ts';
import type { Criterion } from './criterion.ts';
import { losePacketsTo, oneByOne, type Story } from './stories.ts';

const take = (id: string, amount: Cents, account = 'A1'): Call => withdrawal('ATM1', id, account, amount);

/** Cuts the ATM off, makes the calls one after another, and heals it. */
function offline(...steps: (Call | 'restart')[]): Story {
  return (scheduler: Scheduler) => {
    scheduler.apply({ type: 'cut', node: 'ATM1' });
    for (const step of steps) {
      if (step === 'restart') scheduler.kill('ATM1', 0);
      else scheduler.call(step);
      scheduler.runFor(3_000);
    }
    scheduler.apply({ type: 'heal', node: 'ATM1' });
    scheduler.settle();
  };
}

function inTurn(...stories: Story[]): Story {
  return (scheduler, complain) => {
    for (const story of stories) story(scheduler, complain);
  };
}

const notTheLimit = ['offline-limit'] as const;

export const atm: Criterion[] = [
  {
    name: 'Cash that the balance covers is paid and debited, online or not',
    points: 10,
    ignores: notTheLimit,
    stories: [oneByOne(take('w1', 20_00n)), offline(take('w1', 20_00n), take('w2', 30_00n))],
  },
  {
    name: 'Each withdrawal that overdraws is debited, and costs one penalty',
    points: 25,
    ignores: notTheLimit,
    stories: [
      offline(take('w1', 150_00n)),
      // The bank approves w1 late, so it is w2 that leaves a balance of exactly zero.
      offline(take('w1', 10_00n), take('w2', 90_00n)),
      offline(take('w1', 60_00n), take('w2', 60_00n), take('w3', 60_00n)),
      (scheduler) => {
        // A transfer overdraws the account after the bank has approved w1, and before it hears that w1 was paid.
        scheduler.call(take('w1', 20_00n));
        scheduler.runUntil(() => scheduler.world.ledgers.of('A').withdrawals.size > 0);
        scheduler.apply({ type: 'cut', node: 'ATM1' });
        scheduler.call(transfer('t1', 'A1', 'A2', 150_00n));
        scheduler.runFor(500);
      },
    ],
  },
  {
    name: 'Alone, the ATM pays only from an open account with an overdraft',
    points: 10,
    ignores: notTheLimit,
    stories: [offline(take('w1', 10_00n, 'carol')), inTurn(oneByOne(closing('A1')), offline(take('w1', 10_00n)))],
  },
  {
    name: 'The limit is on the total for an account, and survives a restart',
    points: 20,
    ignores: ['penalty'],
    stories: [
      offline(take('w1', 150_00n), take('w2', 60_00n)),
      offline(take('w1', 150_00n), take('w2', 60_00n), take('w3', 50_00n), take('w4', 150_00n, 'A2')),
      offline(take('w1', 150_00n), 'restart', take('w2', 60_00n)),
    ],
  },
  {
    name: 'The limit is freed as the bank confirms, and by no more',
    points: 15,
    ignores: ['penalty'],
    stories: [
      inTurn(offline(take('w1', 150_00n)), offline(take('w2', 150_00n))),
      inTurn(oneByOne(take('w1', 50_00n)), offline(take('w2', 250_00n)), offline(take('w3', 201_00n))),
      (scheduler) => {
        // The ATM hears that w1 is posted only after it has paid w2, of which the bank knows nothing.
        const steps: [Call, NodeId[]][] = [
          [take('w1', 120_00n), ['ATM1']],
          [take('w2', 80_00n), ['ATM1', 'A']],
        ];
        for (const [call, unreachable] of steps) {
          scheduler.call(call);
          losePacketsTo(scheduler, unreachable, 3_000);
        }
        losePacketsTo(scheduler, ['A'], 5_000);
        for (const call of [take('w3', 130_00n), take('w4', 120_00n)]) {
          scheduler.call(call);
          losePacketsTo(scheduler, ['A'], 3_000);
        }
      },
    ],
  },
  {
    name: 'Cash is debited once when an approval comes late, whatever fails',
    points: 20,
    stories: [offline(take('w1', 60_00n), 'restart', take('w2', 70_00n))],
    explorations: [
      { calls: [take('w1', 60_00n)], faultsAt: ['ATM1'], bounds: { earlyTimers: 1, crashes: 1, faults: 1 } },
    ],
    storms: {
      calls: (amount) => [
        take('w1', amount()),
        transfer('t1', 'A1', 'A2', amount()),
        ...['w2', 'w3', 'w4'].map((id) => take(id, 2n * amount())),
        take('w5', amount(), 'carol'),
      ],
      faults: faultKinds,
    },
  },
];

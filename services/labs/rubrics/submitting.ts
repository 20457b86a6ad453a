import type { Cents } from '../../../shared/model/money.ts';
import { type Call, transfer } from '../../../shared/sim/calls.ts';
import type { Criterion } from './criterion.ts';
import { callInTurn, oneByOne } from './stories.ts';
import { fewTransfers, five, ten, transfersSettle } from './transfers.ts';

function withRepeats(amount: () => Cents): Call[] {
  const calls = fewTransfers(amount).slice(1);
  return [...calls.flatMap((call) => [call, call]), ...calls];
}

const misuses = [
  transfer('t1', 'A1', 'A2', 20_00n),
  transfer('t1', 'A1', 'dave', 10_00n),
  transfer('t1', 'erin', 'A2', 10_00n),
];

const twoWorkers: Omit<Criterion, 'points'> = {
  name: 'Two workers can get the same request at once',
  ignores: ['conservation', 'status'],
  stories: [
    (scheduler) => {
      // In fair weather the workers take turns, effect by effect.
      scheduler.apply({ type: 'start', node: 'C', worker: 1 });
      scheduler.settle();
      for (const call of [ten, ten]) scheduler.call(call);
    },
  ],
  explorations: [
    { calls: [ten, ten], secondWorkers: ['C'], faultsAt: ['C'], bounds: { preemptions: 1 }, maxStates: 5_000 },
  ],
  storms: { calls: withRepeats, faults: ['second-worker', 'pause'] },
};

export const idempotency: Criterion[] = [
  transfersSettle,
  {
    name: 'A repeated request moves money once',
    points: 15,
    ignores: ['conservation', 'status'],
    stories: [oneByOne(ten, ten), oneByOne(ten, five, ten)],
    storms: { calls: withRepeats, faults: [] },
  },
  {
    name: 'A key that is reused for another transfer is rejected',
    points: 20,
    ignores: ['conservation', 'status'],
    stories: [
      ...misuses.map((misuse) => oneByOne(ten, misuse, ten)),
      (scheduler) => {
        callInTurn(scheduler, [ten]);
        scheduler.kill('C', 0);
        callInTurn(scheduler, [...misuses, ten]);
      },
    ],
  },
  {
    name: 'A retry after a crash or a database failure moves money once',
    points: 30,
    explorations: [{ calls: [ten], faultsAt: ['C'], bounds: { crashes: 1, databaseFaults: 1, faults: 1 } }],
    storms: { calls: withRepeats, faults: ['crash', 'failed-transaction', 'unknown-commit'] },
  },
  { ...twoWorkers, points: 25 },
];

export const outbox: Criterion[] = [
  transfersSettle,
  {
    name: 'After a crash, a transfer has both legs once',
    points: 30,
    ignores: ['conservation', 'status', 'answers'],
    explorations: [{ calls: [ten], faultsAt: ['C'], bounds: { crashes: 1 } }],
    storms: { calls: withRepeats, faults: ['crash'] },
  },
  {
    name: 'After a failed or doubtful commit, a transfer has both legs once',
    points: 25,
    ignores: ['conservation', 'status', 'answers'],
    explorations: [{ calls: [ten], faultsAt: ['C'], bounds: { databaseFaults: 1 } }],
    storms: { calls: withRepeats, faults: ['failed-transaction', 'unknown-commit'] },
  },
  { ...twoWorkers, points: 15 },
  {
    name: 'The books balance after every commit, and every answer is true',
    points: 20,
    stories: [oneByOne(ten, ten)],
    storms: { calls: withRepeats, faults: ['crash', 'unknown-commit', 'second-worker'] },
  },
];

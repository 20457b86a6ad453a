import type { NodeId } from '../../../shared/model/network.ts';
import type { Bounds } from '../../../shared/sim/explorer/bounds.ts';
import { fairWeather } from '../../../shared/sim/scheduler.ts';
import type { Criterion } from './criterion.ts';
import type { Story } from './stories.ts';
import { debits, fewTransfers, five, loseFirstCredit, oneCredit, oneDebit, ten, transfersSettle } from './transfers.ts';

const ignores = ['conservation', 'status'] as const;

function atEitherBank(bounds: Partial<Bounds>): NonNullable<Criterion['explorations']> {
  return [
    { calls: oneDebit, faultsAt: ['A'], bounds },
    { calls: oneCredit, faultsAt: ['B'], bounds },
  ];
}

/** The second worker follows the first so many effects behind. */
function copyToBothWorkers(bank: NodeId, lagMs: number): Story {
  return (scheduler) => {
    scheduler.apply({ type: 'start', node: bank, worker: 1 });
    scheduler.settle();
    let jobs = 0;
    scheduler.weather = {
      ...fairWeather(),
      forecast: ({ to }) => ({ afterMs: lagMs, fate: to === bank && ++jobs === 1 ? 'duplicate' : 'deliver' }),
    };
    scheduler.call(ten);
  };
}

export const applyOnce: Criterion[] = [
  transfersSettle,
  {
    name: 'A copy of a message changes nothing',
    points: 20,
    ignores,
    explorations: [{ calls: debits, bounds: { misdeliveries: 1 } }],
    storms: { calls: fewTransfers, faults: ['duplicate', 'delay'] },
  },
  {
    name: 'A crash neither repeats nor loses a message',
    points: 35,
    ignores,
    explorations: atEitherBank({ crashes: 2 }),
    storms: { calls: fewTransfers, faults: ['crash', 'duplicate'] },
  },
  {
    name: 'A failed or doubtful commit neither repeats nor loses a message',
    points: 20,
    ignores,
    explorations: atEitherBank({ databaseFaults: 2 }),
    storms: { calls: fewTransfers, faults: ['failed-transaction', 'unknown-commit'] },
  },
  {
    name: 'The books balance after every commit',
    points: 15,
    storms: { calls: fewTransfers, faults: ['crash', 'unknown-commit', 'drop', 'duplicate', 'delay', 'wipe-broker'] },
  },
];

export const ordering: Criterion[] = [
  transfersSettle,
  {
    name: 'Copies and crashes change nothing',
    points: 15,
    explorations: atEitherBank({ crashes: 1, misdeliveries: 1, databaseFaults: 1, faults: 1 }),
  },
  {
    name: 'A lost message is waited for',
    points: 25,
    ignores,
    stories: [
      (scheduler) => {
        loseFirstCredit(scheduler);
        scheduler.call(five);
        scheduler.runFor(50);
      },
    ],
    storms: { calls: fewTransfers, faults: ['drop', 'wipe-broker'] },
  },
  {
    name: 'Messages that overtake each other are applied in order',
    points: 20,
    ignores,
    explorations: [{ calls: debits, bounds: { misdeliveries: 1 } }],
    storms: { calls: fewTransfers, faults: ['delay', 'duplicate'] },
  },
  {
    name: 'Two workers can get the same message at once',
    points: 30,
    ignores,
    stories: (['A', 'B'] as const).flatMap((bank) => [0, 1, 2, 3].map((lagMs) => copyToBothWorkers(bank, lagMs))),
    explorations: [
      {
        calls: oneDebit,
        secondWorkers: ['A'],
        faultsAt: ['A'],
        bounds: { misdeliveries: 1, preemptions: 1 },
        maxStates: 5_000,
      },
    ],
    storms: { calls: fewTransfers, faults: ['second-worker', 'pause', 'duplicate', 'crash'] },
  },
];

import { closing, transfer } from '../../../shared/sim/calls.ts';
import { faultKinds } from '../../../shared/sim/storm.ts';
import type { Criterion } from './criterion.ts';
import { oneByOne } from './stories.ts';
import { carolPays, fewTransfers, five, ten, transfersSettle } from './transfers.ts';

export const returns: Criterion[] = [
  transfersSettle,
  {
    name: 'A credit to a closed account goes back to the payer',
    points: 35,
    stories: [oneByOne(closing('A2'), ten), oneByOne(closing('A2'), transfer('t1', 'carol', 'A2', 7_50n), five)],
  },
  {
    name: 'No money is lost when the payer closes too',
    points: 30,
    explorations: [{ calls: [closing('A2'), ten, closing('A1')], bounds: {} }],
  },
  {
    name: 'The books balance after every commit, whatever fails',
    points: 25,
    storms: {
      calls: (amount) => [
        closing('A2'),
        ...fewTransfers(amount),
        carolPays('t5', amount()),
        closing('dave'),
        closing('A1'),
      ],
      faults: faultKinds,
    },
  },
];

import {
  betweenBanks,
  brokerFaults,
  databaseFaults,
  faultsTogether,
  transfersSettle,
} from '../../trials/building-blocks.ts';
import {
  anything,
  explored,
  failingMessages,
  faultThenCopies,
  fewMessages,
  oldCopies,
  unpromised,
} from '../../trials/receiving.ts';
import type { Rubric } from '../../trials/rubric.ts';
import { randomFaults } from '../../trials/rubric.ts';

export const applyOnce: Rubric = {
  unpromised,
  criteria: [
    transfersSettle,
    {
      name: 'A copy of a message changes nothing',
      points: 20,
      trials: [
        ...explored(2, { misdeliveries: 1 }),
        oldCopies(2, 24, false),
        randomFaults(6, ['duplicate', 'delay'], betweenBanks),
      ],
    },
    {
      name: 'A crash neither repeats nor loses a message',
      points: 35,
      trials: [
        ...explored(1, { crashes: 2 }),
        oldCopies(2, 12, true),
        randomFaults(8, ['crash', 'duplicate'], betweenBanks),
      ],
    },
    {
      name: 'A failed or doubtful commit neither repeats nor loses a message',
      points: 20,
      trials: [
        ...explored(1, { databaseFaults: 2 }),
        ...failingMessages,
        randomFaults(8, databaseFaults, betweenBanks),
      ],
      combined: [
        ...faultThenCopies([1, 2, 3], 'unknown-commit'),
        ...explored(1, { databaseFaults: 1, crashes: 1 }).slice(0, 1),
        faultsTogether(30, ['duplicate', 'delay', 'crash', ...databaseFaults], fewMessages),
      ],
    },
    anything(15, ['crash', ...databaseFaults, ...brokerFaults]),
  ],
};

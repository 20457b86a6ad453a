import { brokerFaults, databaseFaults, fewTransfers, transfersSettle } from '../../trials/building-blocks.ts';
import { anything, explored, failingMessages, oldCopies, unpromised } from '../../trials/receiving.ts';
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
        randomFaults(6, ['duplicate', 'delay'], fewTransfers),
      ],
    },
    {
      name: 'A crash neither repeats nor loses a message',
      points: 35,
      trials: [
        ...explored(1, { crashes: 2 }),
        oldCopies(2, 12, true),
        randomFaults(8, ['crash', 'duplicate'], fewTransfers),
      ],
    },
    {
      name: 'A failed or doubtful commit neither repeats nor loses a message',
      points: 20,
      trials: [
        ...explored(1, { databaseFaults: 2 }),
        ...failingMessages,
        randomFaults(8, databaseFaults, fewTransfers),
      ],
    },
    anything(15, ['crash', ...databaseFaults, ...brokerFaults]),
  ],
};

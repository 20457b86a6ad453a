import { databaseFaults, transfersSettle } from '../../trials/building-blocks.ts';
import type { Rubric } from '../../trials/rubric.ts';
import { randomFaults } from '../../trials/rubric.ts';
import {
  anything,
  common,
  failingRequests,
  faultsAtClearing,
  repeatsInTurn,
  same,
  twoWorkers,
  withRepeats,
} from '../../trials/submitting.ts';

export const outbox: Rubric = {
  ...common,
  criteria: [
    transfersSettle,
    {
      name: 'After a crash, a transfer has both legs once',
      points: 30,
      trials: [faultsAtClearing({ crashes: 2 }), repeatsInTurn, randomFaults(8, ['crash'], withRepeats(same))],
    },
    {
      name: 'After a failed or doubtful commit, a transfer has both legs once',
      points: 25,
      trials: [
        faultsAtClearing({ databaseFaults: 2 }),
        ...failingRequests,
        randomFaults(8, databaseFaults, withRepeats(same)),
      ],
      combined: [faultsAtClearing({ crashes: 1, databaseFaults: 1 })],
    },
    twoWorkers(20, []),
    anything(15, same),
  ],
};

import { callInTurn, databaseFaults, transfersSettle } from '../../trials/building-blocks.ts';
import type { Rubric } from '../../trials/rubric.ts';
import { aimedFaults, randomFaults } from '../../trials/rubric.ts';
import {
  anything,
  common,
  either,
  failingRequests,
  faultsAtClearing,
  misuse,
  misusesOf,
  repeatsInTurn,
  restart,
  runTogether,
  same,
  twoWorkers,
  withRepeats,
} from '../../trials/submitting.ts';

export const idempotency: Rubric = {
  ...common,
  criteria: [
    transfersSettle,
    {
      name: 'A repeated request moves money once',
      points: 15,
      trials: [repeatsInTurn, randomFaults(4, [], withRepeats(same))],
    },
    {
      name: 'A key that is reused for another transfer is rejected',
      points: 15,
      trials: [false, true].map((restarts) =>
        aimedFaults(4, (scheduler, work) => {
          const call = work.transfer();
          callInTurn(scheduler, [call]);
          for (const misused of misusesOf(work, call)) {
            if (restarts) restart(scheduler);
            callInTurn(scheduler, [misused, misused, call]);
          }
        }),
      ),
    },
    {
      name: 'A retry after a crash or a database failure moves money once',
      points: 25,
      trials: [
        faultsAtClearing({ crashes: 2, databaseFaults: 2, faults: 2 }),
        ...failingRequests,
        randomFaults(4, ['crash', ...databaseFaults], withRepeats(same)),
      ],
      combined: [
        faultsAtClearing({ crashes: 1, databaseFaults: 1, faults: 1 }, misuse),
        randomFaults(8, ['crash', ...databaseFaults], withRepeats(either)),
      ],
    },
    twoWorkers(20, [misuse]),
    anything(15, either, [runTogether]),
  ],
};

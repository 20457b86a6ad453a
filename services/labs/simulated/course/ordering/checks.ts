import {
  betweenBanks,
  brokerFaults,
  databaseFaults,
  failureThenFreeze,
  faultsTogether,
  longQueue,
  transfersSettle,
  wipeBefore,
} from '../../trials/building-blocks.ts';
import {
  anything,
  copyToBothWorkers,
  explored,
  failingMessages,
  faultThenCopies,
  fewMessages,
  gap,
  insistentMessage,
  oldCopies,
  scatteredLosses,
  unpromised,
  workerFreezes,
  workerLeaves,
} from '../../trials/receiving.ts';
import type { Rubric } from '../../trials/rubric.ts';
import { aimedFaults, randomFaults } from '../../trials/rubric.ts';

export const ordering: Rubric = {
  unpromised,
  criteria: [
    transfersSettle,
    {
      name: 'Copies and crashes change nothing',
      points: 15,
      trials: [
        ...explored(1, { crashes: 1, misdeliveries: 1, databaseFaults: 1, faults: 1 }),
        oldCopies(2, 24, false),
        oldCopies(2, 12, true),
        ...failingMessages,
      ],
    },
    {
      name: 'A lost message is waited for',
      points: 20,
      trials: [
        aimedFaults(3, (scheduler, work) => {
          const pair = work.pick(work.directPairs());
          wipeBefore(scheduler, pair[1].bank, work.transfer(pair));
          scheduler.call(work.transfer(pair));
          scheduler.runFor(50);
        }),
        gap(2, 3, (size) => ({ lost: size, early: size, waitMs: 600 })),
        gap(1, longQueue, (size) => ({ lost: size, early: 2, waitMs: 600 })),
        gap(1, longQueue, (size) => ({ lost: 1, early: size, waitMs: 600 })),
        scatteredLosses,
        randomFaults(6, ['drop', 'wipe-broker'], betweenBanks),
      ],
    },
    {
      name: 'Messages that overtake each other are applied in order',
      points: 15,
      trials: [
        ...explored(2, { misdeliveries: 1 }),
        insistentMessage,
        randomFaults(8, ['delay', 'duplicate'], betweenBanks),
      ],
      combined: [
        ...faultThenCopies([3, 2, 1], 'unknown-commit'),
        ...faultThenCopies([3, 2, 1], 'failed-transaction'),
        faultsTogether(30, ['delay', 'duplicate', 'drop', 'crash', ...databaseFaults], fewMessages),
      ],
    },
    {
      name: 'Two workers can get the same message at once',
      points: 25,
      trials: [
        ...copyToBothWorkers,
        workerLeaves,
        ...explored(1, { misdeliveries: 1, preemptions: 1 }, true).slice(0, 1),
      ],
      combined: [
        ...workerFreezes,
        ...failureThenFreeze(fewMessages),
        ...faultThenCopies([3, 2, 1], 'freeze'),
        ...faultThenCopies([2, 1, 3], 'freeze'),
        faultsTogether(40, ['second-worker', 'delay', 'duplicate', 'drop', 'crash', ...databaseFaults], fewMessages),
      ],
    },
    anything(15, ['crash', ...databaseFaults, ...brokerFaults, 'second-worker', 'pause']),
  ],
};

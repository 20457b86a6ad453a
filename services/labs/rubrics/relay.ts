import { type Call, transfer } from '../../../shared/sim/calls.ts';
import type { Scheduler } from '../../../shared/sim/scheduler.ts';
import type { Criterion } from './criterion.ts';
import { callInTurn, losePacketsTo, type Story } from './stories.ts';
import { fewTransfers, loseFirstCredit, oneCredit, ten, transfersSettle } from './transfers.ts';

function many(count: number): Call[] {
  return Array.from({ length: count }, (_, index) => transfer(`t${index + 1}`, 'A1', 'A2', 1_00n));
}

/** Counts what the relay hands to the broker. A probe counts as one message. */
function meter({ world }: Scheduler): { handedOver: number } {
  const count = { handedOver: 0 };
  world.observers.push({
    happened(happening) {
      if (happening.type !== 'sent' || happening.packet.type !== 'range' || happening.packet.to !== 'B') return;
      count.handedOver += Math.max(1, happening.packet.messages.length);
    },
  });
  return count;
}

const frugalWhenAllIsWell: Story = (scheduler, complain) => {
  const count = meter(scheduler);
  callInTurn(scheduler, many(30));
  if (count.handedOver <= 4 * 30) return;
  complain(
    `With nothing failing, the relay handed over ${count.handedOver} messages for 30 transfers. At most 120 are allowed.`,
  );
};

const frugalInAnOutage: Story = (scheduler, complain) => {
  const count = meter(scheduler);
  for (const call of many(200)) scheduler.call(call);
  losePacketsTo(scheduler, ['B'], 60_000);
  if (count.handedOver <= 2_000) return;
  complain(
    `While B was silent for a minute, the relay handed over ${count.handedOver} messages, with 200 waiting. At most 2,000 are allowed.`,
  );
};

export const relay: Criterion[] = [
  transfersSettle,
  {
    name: 'A lost job or a lost answer is made up for',
    points: 25,
    stories: [
      (scheduler) => {
        scheduler.call(ten);
        losePacketsTo(scheduler, ['B'], 50);
      },
    ],
    explorations: [{ calls: oneCredit, bounds: { misdeliveries: 2 } }],
    storms: { calls: fewTransfers, faults: ['drop', 'duplicate', 'delay'] },
  },
  {
    name: 'The broker can be wiped',
    points: 15,
    stories: [loseFirstCredit],
    storms: { calls: fewTransfers, faults: ['wipe-broker', 'partition'] },
  },
  {
    name: 'Either end can crash, while jobs are lost',
    points: 15,
    stories: [
      (scheduler) => {
        callInTurn(scheduler, many(25).slice(2));
        scheduler.call(ten);
        losePacketsTo(scheduler, ['B'], 50);
        scheduler.kill('C', 0);
      },
    ],
    explorations: [{ calls: oneCredit, faultsAt: ['C'], bounds: { crashes: 1, misdeliveries: 1 } }],
    storms: { calls: fewTransfers, faults: ['crash', 'drop'] },
  },
  {
    name: 'The relay never gives up',
    points: 15,
    stories: [1_000, 20_000, 180_000].map((outageMs) => (scheduler) => {
      scheduler.call(ten);
      losePacketsTo(scheduler, ['B'], outageMs);
    }),
  },
  { name: 'The relay does not flood the broker', points: 20, stories: [frugalWhenAllIsWell, frugalInAnOutage] },
];

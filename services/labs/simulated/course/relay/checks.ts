import type { NodeId } from '../../../../../shared/model/network.ts';
import type { Call } from '../../../../../shared/sim/calls.ts';
import type { Scheduler } from '../../../../../shared/sim/scheduler.ts';
import {
  brokerFaults,
  callAtOnce,
  callInTurn,
  faultsTogether,
  longQueue,
  losePacketsTo,
  losing,
  transfersSettle,
  wipeBefore,
} from '../../trials/building-blocks.ts';
import { aimedFaults, exploration, type Rubric, randomFaults, type Trial } from '../../trials/rubric.ts';
import type { Work } from '../../trials/work.ts';
import { studentsPeer } from './adapter.ts';

const longestTimerMs = 5_000;

/** Each puts one credit in the student's queue. The payer is at the clearing bank, so no other queue has work. */
function credits(work: Work, count: number): Call[] {
  const bank = studentsPeer(work.network);
  return work.transfers(
    count,
    work.pairs((from, to) => from.overdraft && work.isAtClearing(from) && to.bank === bank),
  );
}

const fewCredits = (work: Work): Call[] => [...credits(work, 4), ...work.transfers(2)];

/** Counts what the relay hands to the broker, where a probe counts as one message, and how often its timer fires. */
function meter({ world }: Scheduler, bank: NodeId): { handedOver: number; timeOuts: number } {
  const count = { handedOver: 0, timeOuts: 0 };
  world.observers.push({
    happened(happening) {
      if (happening.type !== 'sent' || happening.packet.type !== 'range' || happening.packet.to !== bank) return;
      count.handedOver += Math.max(1, happening.packet.messages.length);
    },
    moved(move) {
      if (move.type === 'timer' && move.backgroundTask === `probe ${bank}`) count.timeOuts++;
    },
  });
  return count;
}

/**
 * A trial in which the receiver is silent for a while. The student's relay has no clock, so the length is counted in
 * time-outs.
 */
function silence(runs: number, mostTimeOuts: number, outages: number): Trial {
  return aimedFaults(
    runs,
    (scheduler, work, timeOuts) => {
      const bank = studentsPeer(work.network);
      const count = meter(scheduler, bank);
      for (let outage = 0; outage < outages; outage++) {
        count.timeOuts = 0;
        callAtOnce(scheduler, credits(work, work.pick([1, 3])));
        let quietMs = 0;
        while (count.timeOuts < timeOuts && quietMs <= longestTimerMs) {
          const before = count.timeOuts;
          losePacketsTo(scheduler, [bank], 250);
          quietMs = count.timeOuts > before ? 0 : quietMs + 250;
        }
        if (!scheduler.settle()) return;
        scheduler.runFor(outage * 2 * longestTimerMs);
      }
    },
    mostTimeOuts,
  );
}

/** A trial in which the fault `strike` happens while several messages are on their way. */
function backlog(runs: number, most: number, strike: (scheduler: Scheduler, bank: NodeId, work: Work) => void): Trial {
  return aimedFaults(
    runs,
    (scheduler, work, size) => {
      callInTurn(scheduler, credits(work, work.pick([0, 1, 2])));
      // Long enough, at times, for a timer to fire with nothing to do.
      scheduler.runFor(work.pick([0, 0, 300, 2 * longestTimerMs]));
      callAtOnce(scheduler, credits(work, size));
      scheduler.runFor(work.pick([0, 4, 8, 12, 20, 30]));
      strike(scheduler, studentsPeer(work.network), work);
    },
    most,
  );
}

function frugalWhenAllIsWell(transfers: number, call: typeof callInTurn): Trial {
  return aimedFaults(1, (scheduler, work, _size, complain) => {
    const count = meter(scheduler, studentsPeer(work.network));
    call(scheduler, credits(work, transfers));
    if (!scheduler.settle() || count.handedOver <= 4 * transfers) return;
    const did = `the relay handed over ${count.handedOver} messages for ${transfers} transfers`;
    complain(`With nothing failing, ${did}. At most ${4 * transfers} are allowed.`);
  });
}

function frugalInAnOutage(deliveredBefore: number): Trial {
  return aimedFaults(1, (scheduler, work, _size, complain) => {
    const bank = studentsPeer(work.network);
    callInTurn(scheduler, credits(work, deliveredBefore));
    const count = meter(scheduler, bank);
    callAtOnce(scheduler, credits(work, 200));
    losePacketsTo(scheduler, [bank], 60_000);
    if (count.handedOver <= 2_000) return;
    const did = `the relay handed over ${count.handedOver} messages, with 200 waiting`;
    complain(`While ${bank} was silent for a minute, ${did}. At most 2,000 are allowed.`);
  });
}

export const relay: Rubric = {
  // A relay may wait for several time-outs in a row before it tries again.
  waitLimitMs: 130_000,
  criteria: [
    transfersSettle,
    {
      name: 'A lost job or a lost answer is made up for',
      points: 20,
      trials: [
        backlog(6, 1, (scheduler, bank) => losePacketsTo(scheduler, [bank], 50)),
        backlog(6, 40, (scheduler, bank) => losePacketsTo(scheduler, [bank], 50)),
        backlog(4, 40, (scheduler) =>
          losing(
            scheduler,
            ({ type }) => type === 'answer',
            () => scheduler.runFor(6_000),
          ),
        ),
        exploration(1, (work) => ({ calls: credits(work, 1), bounds: { misdeliveries: 2 } })),
        exploration(1, (work) => ({ calls: credits(work, 2), bounds: { misdeliveries: 1 } })),
        randomFaults(10, ['drop', 'duplicate', 'delay'], fewCredits),
      ],
    },
    {
      name: 'The broker can be wiped',
      points: 15,
      trials: [
        aimedFaults(2, (scheduler, work) =>
          wipeBefore(scheduler, studentsPeer(work.network), credits(work, 1)[0] as Call),
        ),
        backlog(6, 40, (scheduler) => scheduler.apply({ type: 'wipe-broker' })),
        randomFaults(6, ['wipe-broker', 'partition'], fewCredits),
      ],
    },
    {
      name: 'Either end can crash, while jobs are lost',
      points: 15,
      trials: [
        ...[true, false].map((atSender) =>
          backlog(5, 40, (scheduler, bank, work) => {
            losePacketsTo(scheduler, [bank], 50);
            scheduler.kill(atSender ? work.network.clearing : bank, 0);
            // What the relay sends first after the restart is lost too.
            losing(
              scheduler,
              (packet) => packet.type === 'range' && packet.messages.length > 0,
              () => scheduler.runFor(work.pick([0, 500])),
            );
          }),
        ),
        exploration(1, (work) => {
          return {
            calls: credits(work, 1),
            faultsAt: [work.network.clearing],
            bounds: { crashes: 1, misdeliveries: 1 },
          };
        }),
        randomFaults(8, ['crash', 'drop'], fewCredits),
      ],
      combined: [
        faultsTogether(40, ['drop', 'delay', 'duplicate', 'crash'], (work) => {
          return { at: [work.network.clearing], calls: credits(work, work.random.between(1, 4)) };
        }),
      ],
    },
    { name: 'The relay never gives up', points: 15, trials: [silence(2, 12, 3), silence(1, 1_100, 1)] },
    {
      name: 'The relay does not flood the broker',
      points: 15,
      about: [],
      trials: [
        frugalWhenAllIsWell(30, callInTurn),
        frugalWhenAllIsWell(200, callAtOnce),
        frugalInAnOutage(0),
        frugalInAnOutage(60),
      ],
    },
    {
      name: 'Nothing else goes wrong, with long queues and other banks',
      points: 10,
      trials: [
        backlog(1, 1_100, () => {}),
        backlog(1, longQueue, (scheduler, bank, work) => {
          losePacketsTo(scheduler, [bank], 1_000);
          scheduler.kill(work.network.clearing, 0);
        }),
        backlog(1, longQueue, (scheduler, bank) => losePacketsTo(scheduler, [bank], 3_000)),
        randomFaults(12, ['crash', ...brokerFaults], (work) => credits(work, 24)),
      ],
    },
  ],
};

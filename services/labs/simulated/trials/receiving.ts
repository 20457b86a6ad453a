import type { NodeId } from '../../../../shared/model/network.ts';
import { carriesMessages, type Packet } from '../../../../shared/model/packets.ts';
import type { Call } from '../../../../shared/sim/calls.ts';
import type { Bounds } from '../../../../shared/sim/explorer/bounds.ts';
import type { FaultKind } from '../../../../shared/sim/random-faults.ts';
import { idealConditions } from '../../../../shared/sim/scheduler.ts';
import { callAtOnce, callInTurn, failuresInARow, longRunOfFailures, losing } from './building-blocks.ts';
import { aimedFaults, type Criterion, exploration, randomFaults, type Trial } from './rubric.ts';
import type { Work } from './work.ts';

type PlannedLeg = 'debit' | 'credit';

/** A bank, and transfers that each put one message in its queue. Their other party is at the clearing bank. */
function oneQueue(
  work: Work,
  legs: readonly PlannedLeg[] = ['debit', 'credit'],
): { bank: NodeId; next(count: number): Call[] } {
  const [{ bank }] = work.pick(work.directPairs());
  const pairs = work.pairs((from, to) => {
    const isDebit = from.bank === bank && work.isAtClearing(to);
    const isCredit = to.bank === bank && work.isAtClearing(from);
    return from.overdraft && ((isDebit && legs.includes('debit')) || (isCredit && legs.includes('credit')));
  });
  return { bank, next: (count) => work.transfers(count, pairs) };
}

export function explored(count: number, bounds: Partial<Bounds>, hasSecondWorker = false): Trial[] {
  return (['debit', 'credit'] as const).map((leg) =>
    exploration(1, (work) => {
      const { bank, next } = oneQueue(work, [leg]);
      return { calls: next(count), faultsAt: [bank], secondWorkers: hasSecondWorker ? [bank] : [], bounds };
    }),
  );
}

function holds(packet: Packet, bank: NodeId, seq: number): boolean {
  return packet.to === bank && carriesMessages(packet) && packet.messages.some((queued) => queued.seq === seq);
}

/** Every job comes a second time, long after the last. The bank may have restarted in between. */
export function oldCopies(runs: number, most: number, restarts: boolean): Trial {
  return aimedFaults(
    runs,
    (scheduler, work, size) => {
      const { bank, next } = oneQueue(work);
      const copied = new Set<unknown>();
      scheduler.conditions = {
        ...idealConditions(),
        fateOf(packet) {
          if (packet.to !== bank || !carriesMessages(packet)) return { afterMs: 2, fate: 'deliver' };
          if (copied.has(packet.messages)) return { afterMs: 5_000, fate: 'deliver' };
          copied.add(packet.messages);
          return { afterMs: 2, fate: 'duplicate' };
        },
      };
      callAtOnce(scheduler, next(size));
      scheduler.runFor(4_000);
      if (restarts) scheduler.kill(bank, 0);
      scheduler.runFor(2_000);
      scheduler.conditions = idealConditions();
      callInTurn(scheduler, next(1));
    },
    most,
  );
}

export const failingMessages = failuresInARow((work) => oneQueue(work).next(2));

/** The next message is lost again and again. `sizes` says how many wait behind it, and how many then overtake it. */
export function gap(
  runs: number,
  most: number,
  sizes: (size: number) => { lost: number; early: number; waitMs: number },
): Trial {
  return aimedFaults(
    runs,
    (scheduler, work, size) => {
      const { bank, next } = oneQueue(work);
      const { lost, early, waitMs } = sizes(size);
      const before = next(work.pick([0, 1, 9]));
      callInTurn(scheduler, before);
      losing(
        scheduler,
        (packet) => holds(packet, bank, before.length + 1),
        () => {
          callAtOnce(scheduler, next(lost));
          scheduler.runFor(waitMs + lost);
          callAtOnce(scheduler, next(early));
          scheduler.runFor(50 + 5 * early);
        },
      );
    },
    most,
  );
}

/** The first message is lost again and again, and so is every second or third after it, so there are many gaps. */
export const scatteredLosses = aimedFaults(
  3,
  (scheduler, work, size) => {
    const { bank, next } = oneQueue(work);
    const every = work.pick([2, 3]);
    const isLost = (packet: Packet): boolean =>
      packet.to === bank && carriesMessages(packet) && packet.messages.some(({ seq }) => seq % every === 1);
    losing(scheduler, isLost, () => {
      for (const call of next(size)) {
        scheduler.call(call);
        scheduler.runFor(1_200);
      }
    });
  },
  8,
);

/** One early message comes again and again, while the one before it is on its way. */
export const insistentMessage = aimedFaults(
  1,
  (scheduler, work, size) => {
    const { bank, next } = oneQueue(work);
    scheduler.apply({ type: 'cut', node: bank });
    for (const call of next(2)) {
      scheduler.call(call);
      scheduler.runFor(20);
    }
    scheduler.apply({ type: 'heal', node: bank });
    const second = { node: bank, worker: 0, from: work.network.clearing, kind: 'range', index: 1 } as const;
    for (let copies = 1; copies < size; copies++) scheduler.apply({ type: 'duplicate', ...second });
    for (let copies = 0; copies < size; copies++) scheduler.apply({ type: 'deliver', ...second });
  },
  longRunOfFailures,
);

/** Two workers get a copy of the same message. The second runs 0 to 3 steps behind the first. */
export const copyToBothWorkers: Trial[] = [0, 1, 2, 3].map((lagMs) =>
  aimedFaults(3, (scheduler, work) => {
    const { bank, next } = oneQueue(work);
    scheduler.apply({ type: 'start', node: bank, worker: 1 });
    scheduler.settle();
    for (const call of next(3)) {
      let jobs = 0;
      scheduler.conditions = {
        ...idealConditions(),
        fateOf: ({ to }) => ({ afterMs: lagMs, fate: to === bank && ++jobs === 1 ? 'duplicate' : 'deliver' }),
      };
      callInTurn(scheduler, [call]);
    }
  }),
);

/** One worker freezes after so many of the student's effects, and wakes up when the other is well past it. */
export const workerFreezes: Trial[] = [0, 1, 2].flatMap((effects) =>
  [false, true].map((warm) =>
    aimedFaults(
      1,
      (scheduler, work, size) => {
        const { bank, next } = oneQueue(work);
        scheduler.apply({ type: 'start', node: bank, worker: 1 });
        scheduler.settle();
        // In a warm trial, the worker that will freeze has first handled some messages alone.
        scheduler.conditions = { ...idealConditions(), choose: () => 1 };
        callInTurn(scheduler, next(warm ? size : 0));
        let left = effects;
        scheduler.conditions = {
          ...idealConditions(),
          choose: () => 1,
          outcome(worker, { task, effect }) {
            if (worker.index !== 1 || task.type !== 'packet' || !carriesMessages(task.packet)) return 'step';
            if (effect && 'catchable' in effect) left--;
            if (left === 0) {
              scheduler.pause(worker);
              left--;
            }
            return 'step';
          },
        };
        callInTurn(scheduler, next(warm ? 1 : size));
      },
      12,
    ),
  ),
);

/**
 * Three messages reach one worker in the given order, and it meets the fault at one of the student's effects, each in
 * turn. Copies of all three come soon afterwards, to the other worker if the first has frozen.
 */
export function faultThenCopies(
  order: readonly number[],
  fault: 'freeze' | 'unknown-commit' | 'failed-transaction',
): Trial[] {
  return [1, 2, 3, 4, 5, 6, 7, 8, 9].map((effects) =>
    aimedFaults(1, (scheduler, work) => {
      const { bank, next } = oneQueue(work);
      if (fault === 'freeze') scheduler.apply({ type: 'start', node: bank, worker: 1 });
      scheduler.settle();
      const copied = new Set<unknown>();
      let left = effects;
      scheduler.conditions = {
        ...idealConditions(),
        choose: () => 0,
        fateOf(packet) {
          if (packet.to !== bank || !carriesMessages(packet)) return { afterMs: 2, fate: 'deliver' };
          const seq = packet.messages[0]?.seq ?? 0;
          if (copied.has(packet.messages)) return { afterMs: 200 + 50 * seq, fate: 'deliver' };
          copied.add(packet.messages);
          return { afterMs: 40 * order.indexOf(seq) + 42 - 12 * seq, fate: 'duplicate' };
        },
        outcome(worker, { effect }) {
          if (worker.simulatedNode.id !== bank || !effect || !('catchable' in effect) || --left !== 0) return 'step';
          if (fault === 'freeze') scheduler.pause(worker);
          return fault === 'freeze' || (fault === 'unknown-commit' && effect.type === 'read') ? 'step' : fault;
        },
      };
      for (const [turn, call] of next(3).entries()) scheduler.call(call, 12 * turn);
      scheduler.runFor(1_500);
      scheduler.conditions = idealConditions();
    }),
  );
}

/** One worker has done some messages and stops for good. The other must carry on from the database. */
export const workerLeaves = aimedFaults(3, (scheduler, work) => {
  const { bank, next } = oneQueue(work);
  scheduler.apply({ type: 'start', node: bank, worker: 1 });
  for (const worker of [0, 1, 0]) {
    scheduler.conditions = { ...idealConditions(), choose: () => worker };
    callInTurn(scheduler, next(2));
  }
  scheduler.apply({ type: 'crash', node: bank, worker: 1 });
  callInTurn(scheduler, next(1));
});

/** A few messages for one bank, for the trials that bring several faults together. */
export function fewMessages(work: Work): { at: NodeId[]; calls: Call[] } {
  const { bank, next } = oneQueue(work);
  return { at: [bank], calls: next(work.random.between(2, 4)) };
}

export function anything(points: number, faults: readonly FaultKind[]): Criterion {
  return {
    name: 'Nothing else goes wrong, with long queues and any amounts and banks',
    points,
    trials: [oldCopies(1, 1_100, false), randomFaults(16, faults, (work) => work.transfers(8))],
  };
}

export const unpromised = ['conservation', 'status'] as const;

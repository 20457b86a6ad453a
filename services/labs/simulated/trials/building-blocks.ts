import type { Cents } from '../../../../shared/model/money.ts';
import type { AccountOpening, NodeId } from '../../../../shared/model/network.ts';
import type { Packet } from '../../../../shared/model/packets.ts';
import type { Call } from '../../../../shared/sim/calls.ts';
import type { FaultKind } from '../../../../shared/sim/random-faults.ts';
import { idealConditions, type Scheduler } from '../../../../shared/sim/scheduler.ts';
import { canMeet } from '../../../../shared/sim/worker.ts';
import { aimedFaults, type Criterion, randomFaults, type Trial } from './rubric.ts';
import type { Work } from './work.ts';

// The steps from which several labs build their trials.

export const brokerFaults: readonly FaultKind[] = ['drop', 'duplicate', 'delay', 'partition', 'wipe-broker'];
export const databaseFaults: readonly FaultKind[] = ['failed-transaction', 'unknown-commit'];

/** Labs 6 to 8 promise that a function runs once for its message, so no transaction is rolled back there. */
export const stepFaults: readonly FaultKind[] = ['crash', 'unknown-commit', ...brokerFaults];

export const longQueue = 300;
export const longRunOfFailures = 130;

/** Each call has settled before the next is made. */
export function callInTurn(scheduler: Scheduler, calls: readonly Call[]): void {
  for (const call of calls) {
    scheduler.call(call);
    if (!scheduler.settle()) return;
  }
}

export function callAtOnce(scheduler: Scheduler, calls: readonly Call[]): void {
  for (const call of calls) scheduler.call(call);
}

/** Drops the matching packets silently. Unlike the end of a network cut, this gives the nodes no reason to resend. */
export function losing(scheduler: Scheduler, isLost: (packet: Packet) => boolean, during: () => void): void {
  scheduler.conditions = {
    ...idealConditions(),
    fateOf: (packet) => ({ afterMs: 2, fate: isLost(packet) ? 'drop' : 'deliver' }),
  };
  during();
  scheduler.conditions = idealConditions();
}

export function losePacketsTo(scheduler: Scheduler, nodes: readonly NodeId[], durationMs: number): void {
  losing(
    scheduler,
    ({ to }) => nodes.includes(to),
    () => scheduler.runFor(durationMs),
  );
}

/** The broker is wiped while the call's message waits there for the bank. */
export function wipeBefore(scheduler: Scheduler, bank: NodeId, call: Call): void {
  scheduler.apply({ type: 'cut', node: bank });
  scheduler.call(call);
  scheduler.runFor(50);
  scheduler.apply({ type: 'wipe-broker' });
}

/** The student's next transactions fail, that many in a row. The last may commit all the same. */
function failTransactions(scheduler: Scheduler, work: Work, count: number, call: Call): void {
  const last = work.pick(['failed-transaction', 'unknown-commit'] as const);
  const failsReads = work.pick([false, false, true]);
  let left = count;
  let victim: NodeId | undefined;
  scheduler.conditions = {
    ...idealConditions(),
    outcome({ simulatedNode }, { effect }) {
      if (left === 0 || !effect || !('catchable' in effect) || (effect.type === 'read' && !failsReads)) return 'step';
      victim ??= simulatedNode.id;
      if (simulatedNode.id !== victim) return 'step';
      return --left === 0 && effect.type === 'transact' ? last : 'failed-transaction';
    },
  };
  scheduler.call(call);
  for (let before = count + 1; left > 0 && left < before; scheduler.runFor(2_000)) before = left;
  scheduler.conditions = idealConditions();
}

/**
 * Trials in which several transactions fail in a row. The first request meets all those failures, and each later
 * request meets one.
 */
export function failuresInARow(calls: (work: Work) => Call[]): Trial[] {
  return [1, 3, 12, longRunOfFailures].map((most) =>
    aimedFaults(
      most < longRunOfFailures ? 3 : 1,
      (scheduler, work, size) => {
        for (const [at, call] of calls(work).entries()) {
          failTransactions(scheduler, work, at === 0 ? size : 1, call);
          scheduler.settle();
        }
      },
      most,
    ),
  );
}

/**
 * Short runs with the first of `kinds` and up to two others, which strike at about every third chance: in any packet,
 * and at the effects of the nodes `at`. This finds the mistakes that need one fault right after another.
 */
export function faultsTogether(
  runs: number,
  kinds: readonly FaultKind[],
  plan: (work: Work) => { at: readonly NodeId[]; calls: readonly Call[] },
): Trial {
  return aimedFaults(runs, (scheduler, work) => {
    const { random } = work;
    const { at, calls } = plan(work);
    const drawn = [kinds[0], random.pick(kinds), random.pick(kinds)];
    const strikes = (kind: FaultKind, rate: number): boolean => drawn.includes(kind) && random.chance(rate);
    for (const node of drawn.includes('second-worker') ? at : []) scheduler.apply({ type: 'start', node, worker: 1 });
    scheduler.settle();
    scheduler.conditions = {
      stepMs: () => 1,
      choose: (count) => random.between(0, count - 1),
      fateOf: () => ({
        afterMs: strikes('delay', 0.5) ? random.pick([15, 40, 80, 900]) : 2,
        fate: strikes('drop', 0.25) ? 'drop' : strikes('duplicate', 0.4) ? 'duplicate' : 'deliver',
      }),
      outcome(worker, { task, effect }) {
        const isOurs = task.type === 'recover' || (effect?.type === 'read' && !('catchable' in effect));
        if (!effect || isOurs || !at.includes(worker.simulatedNode.id)) return 'step';
        if (strikes('crash', 0.15)) return random.pick(['crash-before', 'crash-after']);
        if (strikes('second-worker', 0.3)) {
          scheduler.pause(worker);
          scheduler.after(random.pick([10, 60, 1_200]), () => scheduler.resume(worker));
        }
        const failures = ['unknown-commit', 'failed-transaction'] as const;
        return failures.find((kind) => canMeet(effect, kind) && strikes(kind, 0.3)) ?? 'step';
      },
    };
    for (const [turn, call] of calls.entries()) scheduler.call(call, 12 * turn);
    scheduler.runFor(random.pick([100, 1_500, 3_000]));
    scheduler.conditions = idealConditions();
  });
}

/**
 * One of the student's first two effects fails, and the worker then freezes in the middle of whatever it does about that,
 * while a second worker takes over.
 */
export function failureThenFreeze(plan: (work: Work) => { at: readonly NodeId[]; calls: readonly Call[] }): Trial[] {
  const sweep = [1, 2].flatMap((failsAt) => [0, 1, 2].map((later) => ({ failsAt, freezesAt: failsAt + later })));
  return sweep.map(({ failsAt, freezesAt }) =>
    aimedFaults(1, (scheduler, work) => {
      const { at, calls } = plan(work);
      for (const node of at) scheduler.apply({ type: 'start', node, worker: 1 });
      scheduler.settle();
      let effects = 0;
      scheduler.conditions = {
        ...idealConditions(),
        choose: () => 0,
        outcome(worker, { effect }) {
          if (!effect || !('catchable' in effect)) return 'step';
          if (++effects === freezesAt) scheduler.pause(worker);
          return effects === failsAt ? 'failed-transaction' : 'step';
        },
      };
      for (const [turn, call] of calls.entries()) scheduler.call(call, 50 * turn);
      scheduler.runFor(1_500);
    }),
  );
}

export function balanceOf({ world }: Scheduler, { bank, id }: AccountOpening): Cents {
  return world.ledgers.of(bank).accounts.get(id)?.balance ?? 0n;
}

/** Brings an account to that balance, by a transfer to or from somebody who has an overdraft. */
export function setBalance(scheduler: Scheduler, work: Work, account: AccountOpening, balance: Cents): void {
  const lack = balance - balanceOf(scheduler, account);
  if (lack === 0n) return;
  const pairs = work.pairs((from, to) =>
    lack > 0n ? to === account && from.overdraft : from === account && to.overdraft,
  );
  const open = pairs.filter((pair) =>
    pair.every(({ id }) => !scheduler.world.ledgers.clearing.listings.get(id)?.closed),
  );
  callInTurn(scheduler, [work.transfer(work.pick(open), lack > 0n ? lack : -lack)]);
}

/** A transfer within one bank puts both its legs in one queue, which is left to the last check. */
export function betweenBanks(work: Work, count = 5): Call[] {
  return work.transfers(
    count,
    work.directPairs((from, to) => from.bank !== to.bank),
  );
}

/** No check counts until the first passes, so doing nothing scores nothing. */
export const transfersSettle: Criterion = {
  name: 'Transfers settle when nothing fails',
  points: 10,
  trials: [
    aimedFaults(3, (scheduler, work, size) => callInTurn(scheduler, betweenBanks(work, size)), 4),
    randomFaults(3, [], betweenBanks),
  ],
};

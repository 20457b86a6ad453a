import type { Cents } from '../../../../../shared/model/money.ts';
import { type Call, transfer } from '../../../../../shared/sim/calls.ts';
import type { Scheduler } from '../../../../../shared/sim/scheduler.ts';
import { balanceOf, callAtOnce, callInTurn, longQueue, setBalance, stepFaults } from '../../trials/building-blocks.ts';
import { aimedFaults, exploration, type Rubric, randomFaults } from '../../trials/rubric.ts';
import type { Pair, Work } from '../../trials/work.ts';

function held(work: Work, [from, to]: Pair, amount: Cents): Call {
  return transfer(work.key(), from.id, to.id, amount, 'holding');
}

/** The student decides for the payer only at another bank. The handout's pair, carol and dave, comes first. */
function pairsOf(work: Work, overdraft: boolean): Pair[] {
  const pairs = work.pairs((from) => from.overdraft === overdraft && !work.isAtClearing(from));
  const isHandouts = ([, to]: Pair): number => Number(to.overdraft === overdraft && !work.isAtClearing(to));
  return pairs.sort((one, other) => isHandouts(other) - isHandouts(one));
}

function anyPair(work: Work): Pair {
  return work.pick(pairsOf(work, work.pick([false, false, true])));
}

/** Each amount is worked out from the payer's balance at the time. */
function payInTurn(scheduler: Scheduler, work: Work, pair: Pair, ...amounts: ((balance: Cents) => Cents)[]): void {
  for (const amountOf of amounts) {
    const amount = amountOf(balanceOf(scheduler, pair[0]));
    if (amount > 0n) callInTurn(scheduler, [held(work, pair, amount)]);
  }
}

/** Several payers, each asked for more than it has in all. Some amounts are equal. */
function competing(work: Work, count: number): Call[] {
  const pairs = [anyPair(work), anyPair(work), work.pick(work.pairs((from) => !work.isAtClearing(from)))];
  return Array.from({ length: count }, () => {
    const pair = work.pick(pairs);
    const { balance } = pair[0];
    return held(work, pair, work.pick([balance / 2n + 1n, work.amount(balance), work.amount()]));
  });
}

const funded = aimedFaults(6, (scheduler, work) => {
  const pair = anyPair(work);
  const amount = work.amount(pair[0].balance / 3n);
  for (const each of [pair, pair, anyPair(work)]) {
    payInTurn(scheduler, work, each, (balance) => (amount < balance ? amount : 0n));
  }
});

export const holding: Rubric = {
  criteria: [
    { name: 'A transfer that has the funds settles', points: 10, trials: [funded] },
    {
      name: 'Its money passes through A3 and A4 before the payee gets it, and the total never changes',
      points: 20,
      about: ['conservation', 'holding', 'funds', 'status'],
      trials: [funded],
    },
    {
      name: 'A transfer that lacks the funds is refused, and leaves nothing behind',
      points: 30,
      about: ['exactly-once', 'refusals', 'progress'],
      trials: [
        aimedFaults(6, (scheduler, work) => {
          const pair = work.pick(pairsOf(work, false));
          const amount = pair[0].balance + work.amount(1000_00n);
          payInTurn(
            scheduler,
            work,
            pair,
            () => amount,
            (balance) => balance + 1n,
            (balance) => work.amount(balance / 2n),
          );
          // What was refused before can be paid once the money is there.
          setBalance(scheduler, work, pair[0], amount + 1n);
          payInTurn(
            scheduler,
            work,
            pair,
            () => amount,
            () => amount,
          );
        }),
      ],
    },
    {
      name: 'The last cent counts as funds, and an overdraft does not',
      points: 15,
      about: ['exactly-once', 'refusals'],
      trials: [false, true].map((overdraft) =>
        aimedFaults(5, (scheduler, work, _size, complain) => {
          const pair = work.pick(pairsOf(work, overdraft));
          payInTurn(
            scheduler,
            work,
            pair,
            (balance) => balance + 1n,
            (balance) => balance,
            () => 1n,
          );
          if (balanceOf(scheduler, pair[0]) < 0n) complain(`${pair[0].id} paid more than it held, from its overdraft.`);
          if (overdraft) setBalance(scheduler, work, pair[0], -work.amount());
          payInTurn(
            scheduler,
            work,
            pair,
            () => work.amount(),
            (balance) => -balance,
          );
        }),
      ),
    },
    {
      name: 'Transfers can compete for the same money, and any bank can crash',
      points: 15,
      about: ['exactly-once'],
      trials: [
        exploration(1, (work) => {
          const pair = work.pick(pairsOf(work, false));
          return {
            calls: [1n, 2n].map((dollars) => held(work, pair, pair[0].balance / 2n + dollars * 5_00n)),
            bounds: {},
          };
        }),
        exploration(1, (work) => {
          const pair = work.pick(pairsOf(work, false));
          return { calls: [held(work, pair, work.amount(pair[0].balance))], bounds: { crashes: 1 } };
        }),
        exploration(1, (work) => {
          const pair = work.pick(pairsOf(work, false));
          return { calls: [held(work, pair, pair[0].balance + 10_00n)], bounds: { crashes: 1 } };
        }),
        aimedFaults(4, (scheduler, work, size) => callAtOnce(scheduler, competing(work, size)), 8),
        randomFaults(8, ['crash'], (work) => competing(work, 6)),
      ],
    },
    {
      name: 'Nothing else goes wrong, with any amounts, accounts and banks',
      points: 10,
      trials: [
        aimedFaults(
          1,
          (scheduler, work, size) => {
            const pair = anyPair(work);
            setBalance(scheduler, work, pair[0], BigInt(size) * 7n);
            callAtOnce(
              scheduler,
              Array.from({ length: size }, () => held(work, pair, 10n)),
            );
          },
          longQueue,
        ),
        randomFaults(16, stepFaults, (work) => competing(work, 8)),
      ],
    },
  ],
};

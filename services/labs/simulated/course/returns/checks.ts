import type { AccountOpening } from '../../../../../shared/model/network.ts';
import { type Call, closing } from '../../../../../shared/sim/calls.ts';
import type { Scheduler } from '../../../../../shared/sim/scheduler.ts';
import {
  callAtOnce,
  callInTurn,
  longQueue,
  losePacketsTo,
  setBalance,
  stepFaults,
  transfersSettle,
} from '../../trials/building-blocks.ts';
import { aimedFaults, exploration, type Rubric, randomFaults } from '../../trials/rubric.ts';
import type { Pair, Work } from '../../trials/work.ts';

const conditions = ['full', 'empty', 'in debt'] as const;
type Condition = (typeof conditions)[number];

/**
 * Brings an account into the given condition. `coming` is an amount that it will still pay before the condition must
 * hold.
 */
function bringTo(scheduler: Scheduler, work: Work, account: AccountOpening, condition: Condition, coming = 0n): void {
  if (condition === 'full' && account.balance > coming) return;
  const balance = { full: work.amount(100_00n), empty: 0n, 'in debt': account.overdraft ? -work.amount(100_00n) : 0n };
  setBalance(scheduler, work, account, balance[condition] + coming);
}

/** Mostly by the direct route, where every step is the student's. */
function anyPair(work: Work): Pair {
  return work.pick(work.pick([work.directPairs(), work.directPairs(), work.pairs(() => true)]));
}

/** Transfers among a few customers, who close their accounts as it goes on. */
function withClosings(work: Work): Call[] {
  const pairs = [anyPair(work), anyPair(work), anyPair(work)];
  const calls = work.transfers(8, pairs);
  for (const { id } of new Set(pairs.flat())) {
    if (work.random.chance(0.7)) calls.splice(work.random.between(0, calls.length), 0, closing(id));
  }
  return calls;
}

export const returns: Rubric = {
  criteria: [
    transfersSettle,
    {
      name: 'A credit to a closed account goes back to the payer',
      points: 35,
      trials: conditions.map((condition) =>
        aimedFaults(5, (scheduler, work) => {
          const pair = anyPair(work);
          const payee = pair[1];
          // An account that has been paid while it was open must be looked at again.
          if (work.pick([false, true])) callInTurn(scheduler, [work.transfer(pair, work.amount(100_00n))]);
          bringTo(scheduler, work, payee, condition);
          callInTurn(
            scheduler,
            [work.transfer(pair, work.amount(100_00n))].slice(0, Number(work.pick([false, false, true]))),
          );
          const amount = work.amount();
          const others = work.transfers(
            2,
            work.pairs((from, to) => to === payee || (from === pair[0] && to.bank === payee.bank)),
          );
          callInTurn(scheduler, [
            closing(payee.id),
            work.transfer(pair, amount),
            work.transfer(pair, amount),
            ...others,
          ]);
        }),
      ),
    },
    {
      name: 'No money is lost when the payer closes too',
      points: 30,
      trials: [
        ...conditions.map((condition) =>
          aimedFaults(4, (scheduler, work) => {
            const pair = anyPair(work);
            const amount = work.amount(1000_00n);
            bringTo(scheduler, work, pair[0], condition, amount);
            callInTurn(scheduler, [closing(pair[1].id)]);
            scheduler.call(work.transfer(pair, amount));
            scheduler.call(closing(pair[0].id), 2);
          }),
        ),
        // The debit is lost, and comes again together with the closing.
        ...conditions.map((condition) =>
          aimedFaults(3, (scheduler, work) => {
            const pair = work.pick(work.directPairs());
            const amount = work.amount(1000_00n);
            bringTo(scheduler, work, pair[0], condition, amount);
            if (work.pick([false, true])) callInTurn(scheduler, [closing(pair[1].id)]);
            scheduler.call(work.transfer(pair, amount));
            scheduler.call(closing(pair[0].id), 10);
            losePacketsTo(scheduler, [pair[0].bank], 50);
          }),
        ),
        exploration(1, (work) => {
          const pair = work.pick(work.directPairs());
          return { calls: [closing(pair[1].id), work.transfer(pair), closing(pair[0].id)], bounds: {} };
        }),
      ],
    },
    {
      name: 'Nothing else goes wrong, with crashes and any amounts, accounts and banks',
      points: 25,
      trials: [
        exploration(1, (work) => {
          const pair = work.pick(work.directPairs((from, to) => from.bank === to.bank));
          return { calls: [closing(pair[1].id), work.transfer(pair)], bounds: { crashes: 1 } };
        }),
        aimedFaults(
          1,
          (scheduler, work, size) => {
            const pair = work.pick(work.directPairs());
            callAtOnce(scheduler, [closing(pair[1].id), ...work.transfers(size, [pair, pair, anyPair(work)])]);
          },
          longQueue,
        ),
        randomFaults(24, stepFaults, withClosings),
      ],
    },
  ],
};

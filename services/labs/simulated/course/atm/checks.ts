import type { Cents } from '../../../../../shared/model/money.ts';
import type { AccountOpening, Atm, NodeId } from '../../../../../shared/model/network.ts';
import { carriesMessages } from '../../../../../shared/model/packets.ts';
import { type Call, closing, withdrawal } from '../../../../../shared/sim/calls.ts';
import { unconfirmed } from '../../../../../shared/sim/checks/withdrawals.ts';
import type { Scheduler } from '../../../../../shared/sim/scheduler.ts';
import { balanceOf, losing, setBalance, stepFaults } from '../../trials/building-blocks.ts';
import { aimedFaults, exploration, type Rubric, randomFaults, type Trial } from '../../trials/rubric.ts';
import type { Work } from '../../trials/work.ts';

/** One customer at one ATM. Amounts follow the balance and the limit, so that they fall on either side of each. */
class AtmVisit {
  readonly scheduler: Scheduler;
  readonly work: Work;
  readonly atm: Atm;
  readonly account: AccountOpening;

  constructor(scheduler: Scheduler, work: Work, atm: Atm, account: AccountOpening) {
    this.scheduler = scheduler;
    this.work = work;
    this.atm = atm;
    this.account = account;
  }

  /** How much more the ATM may pay out while it cannot reach the bank. */
  get room(): Cents {
    const { id: account, bank } = this.account;
    return this.atm.offlineLimit - unconfirmed(this.scheduler.world.ledgers, { atm: this.atm.id, bank, account });
  }

  /** An amount that fits three times into the offline limit. */
  get modest(): Cents {
    return this.work.amount(this.atm.offlineLimit / 3n);
  }

  /** Starts a withdrawal without waiting for its answer, and gives the number of its caller. */
  ask(amount: Cents): number {
    return this.scheduler.call(withdrawal(this.atm.id, this.work.key('w'), this.account.id, amount));
  }

  /** Returns once the customer has an answer. */
  take(...amounts: (Cents | (() => Cents))[]): void {
    const { scheduler } = this;
    for (const each of amounts) {
      const amount = typeof each === 'function' ? each() : each;
      if (amount <= 0n) continue;
      const caller = this.ask(amount);
      scheduler.runUntil(() => scheduler.world.callers.get(caller)?.state === 'answered');
    }
  }

  /** Asks for one cent more than the limit allows, then for exactly what it allows, and then for one more cent. */
  tryTheLimit(): void {
    this.take(
      () => this.room + 1n,
      () => this.room,
      1n,
    );
  }

  /** If the ATM has had time to notice the cut, it does not even ask the bank. */
  offline(during: () => void, notices = this.work.pick([true, false])): void {
    this.scheduler.apply({ type: 'cut', node: this.atm.id });
    if (notices) this.scheduler.runFor(7_000);
    during();
    this.scheduler.apply({ type: 'heal', node: this.atm.id });
    this.scheduler.settle();
  }

  unreachable(nodes: readonly NodeId[], during: () => void): void {
    losing(this.scheduler, (packet) => nodes.includes(packet.to) && carriesMessages(packet), during);
  }

  wait(durationMs: number, unreachable: readonly NodeId[]): void {
    this.unreachable(unreachable, () => this.scheduler.runFor(durationMs));
  }

  restart(): void {
    this.scheduler.kill(this.atm.id, 0);
  }

  hold(balance: Cents): void {
    setBalance(this.scheduler, this.work, this.account, balance);
  }

  close(): void {
    this.scheduler.call(closing(this.account.id));
    this.scheduler.runFor(100);
  }
}

function visit(
  runs: number,
  play: (visit: AtmVisit, size: number) => void,
  { overdraft = true, size = 1 } = {},
): Trial {
  return aimedFaults(
    runs,
    (scheduler, work, size) => {
      const account = work.pick(work.network.accounts.filter((account) => account.overdraft === overdraft));
      play(new AtmVisit(scheduler, work, work.pick(work.network.atms), account), size);
    },
    size,
  );
}

/** The ways in which a withdrawal can be over at the ATM, while the bank's `posted` has yet to arrive. */
const endings: ((visit: AtmVisit) => void)[] = [
  // The ATM paid while it was cut off.
  (at) => at.unreachable([at.atm.id], () => at.take(at.modest)),
  // Paid in normal mode.
  (at) => {
    const amount = at.modest;
    at.hold(amount);
    at.take(amount);
  },
  // The ATM asked the bank, heard nothing, and declined.
  (at) => at.unreachable([at.atm.id], () => at.take(at.room + at.modest)),
  // The ATM declined because the offline limit was used up, and a confirmation has freed some of it since.
  (at) => {
    const { atm, account, modest } = at;
    at.ask(atm.offlineLimit > modest ? atm.offlineLimit - modest : 1n);
    at.wait(atm.timeoutMs / 2, [atm.id]);
    at.ask(modest + 1n);
    at.wait(atm.timeoutMs / 2 + 100, [atm.id]);
    at.wait(atm.timeoutMs / 2, [atm.id, account.bank]);
    at.wait(1_500, [account.bank]);
  },
  // The ATM restarted, and abandoned the withdrawal.
  (at) => {
    at.ask(at.modest);
    at.wait(100, [at.atm.id]);
    at.restart();
  },
];

/** The ATM hears that one withdrawal is posted only after it has paid another, of which the bank knows nothing. */
const lateConfirmations = endings.map((end) =>
  visit(3, (at) => {
    const { atm, account } = at;
    end(at);
    at.wait(1_500, [atm.id]);
    at.unreachable([atm.id, account.bank], () => at.take(at.room - at.modest));
    at.wait(1_500, [account.bank]);
    at.unreachable([account.bank], () => at.tryTheLimit());
  }),
);

/** Withdrawals at both ATMs by a few customers, among transfers and a closing. */
function busyDay(work: Work): Call[] {
  const { accounts, atms } = work.network;
  const favourite = work.pick(accounts.filter(({ overdraft }) => overdraft));
  const calls = Array.from({ length: 7 }, () => {
    const [atm, account] = [work.pick(atms), work.pick([favourite, favourite, work.pick(accounts)])];
    const amount = work.pick([work.amount(atm.offlineLimit), work.amount(account.balance), atm.offlineLimit / 2n + 1n]);
    return withdrawal(atm.id, work.key('w'), account.id, amount);
  });
  const others = [work.transfer(work.pick(work.pairs((from) => from === favourite))), closing(work.pick(accounts).id)];
  for (const call of others) calls.splice(work.random.between(1, calls.length), 0, call);
  return calls;
}

export const atm: Rubric = {
  withAtms: true,
  criteria: [
    {
      name: 'Cash that the balance covers is paid and debited, online or not',
      points: 10,
      about: ['withdrawals', 'penalty', 'refusals'],
      trials: [
        visit(4, (at) => {
          const covered = (): Cents => at.work.amount(at.account.balance / 4n);
          at.take(covered());
          if (at.account.balance >= 4n) at.offline(() => at.take(covered(), covered()));
        }),
      ],
    },
    {
      name: 'Each withdrawal that overdraws is debited, and costs one penalty',
      points: 30,
      about: ['withdrawals', 'penalty', 'conservation'],
      trials: [
        visit(2, (at) => at.offline(() => at.take(at.atm.offlineLimit - at.atm.offlineLimit / 4n))),
        // Withdrawals that leave the balance at zero, just below it, just above it, and far below it.
        ...[0n, -1n, 1n, -150_00n].map((left) =>
          visit(3, (at) => {
            const amount = at.modest;
            at.hold(amount + left);
            at.offline(() => at.take(amount), true);
            at.offline(() => at.take(at.modest, at.modest));
          }),
        ),
        // A transfer overdraws the account after the bank has approved, and before it hears that the cash was paid.
        visit(3, (at) => {
          const { scheduler, work, account } = at;
          const amount = at.modest;
          at.hold(amount);
          at.ask(amount);
          scheduler.runUntil(() => scheduler.world.ledgers.of(account.bank).withdrawals.size > 0);
          at.offline(() => {
            scheduler.call(work.transfer(work.pick(work.pairs((from) => from === account))));
            scheduler.runFor(work.pick([300, 3_000]));
          }, false);
        }),
        // The account is closed, and the ATM cannot know.
        visit(4, (at) => {
          at.hold(at.work.pick([at.account.balance, 0n, -at.modest]));
          at.offline(() => {
            at.close();
            at.take(at.modest, at.modest);
          });
        }),
      ],
    },
    {
      name: 'Alone, the ATM pays only from an open account with an overdraft',
      points: 15,
      about: ['funds'],
      trials: [
        visit(4, (at) => at.offline(() => at.take(at.modest, 1n)), { overdraft: false }),
        visit(4, (at) => {
          if (at.work.pick([false, true])) at.offline(() => at.take(at.modest));
          at.close();
          at.offline(() => at.take(at.modest, 1n));
        }),
      ],
    },
    {
      name: 'The limit is on the total for an account, and survives a restart',
      points: 20,
      about: ['offline-limit', 'refusals'],
      trials: [false, true].map((restarts) =>
        visit(4, (at) => {
          const { scheduler, work, atm, account } = at;
          const other = work.pick(work.network.accounts.filter((other) => other !== account && other.overdraft));
          at.offline(() => {
            at.take(at.atm.offlineLimit - at.modest);
            if (restarts) at.restart();
            at.take(() => at.room + work.amount(100_00n));
            at.tryTheLimit();
            new AtmVisit(scheduler, work, atm, other).take(atm.offlineLimit + 1n, atm.offlineLimit, 1n);
          });
        }),
      ),
    },
    {
      name: 'The limit is freed as the bank confirms, and by no more',
      points: 15,
      about: ['offline-limit', 'refusals', 'progress'],
      trials: [
        visit(4, (at) => {
          at.offline(() => {
            at.take(at.atm.offlineLimit - at.modest, at.modest);
            if (at.work.pick([false, true])) at.restart();
          });
          at.hold(at.modest);
          at.take(() => balanceOf(at.scheduler, at.account));
          at.offline(() => at.tryTheLimit());
        }),
        ...lateConfirmations,
      ],
    },
    {
      name: 'Nothing else goes wrong, with any limits, penalties and banks',
      points: 10,
      trials: [
        // Two ATMs each grant the whole limit, and callers at both use the same key.
        visit(4, (at) => {
          const { scheduler, work, account } = at;
          const key = work.key('w');
          for (const { id } of work.network.atms) scheduler.apply({ type: 'cut', node: id });
          for (const { id, offlineLimit } of work.network.atms)
            scheduler.call(withdrawal(id, key, account.id, offlineLimit || 1n));
          scheduler.runFor(3_000);
        }),
        visit(
          1,
          (at, size) =>
            at.offline(() => at.take(...Array.from({ length: size }, () => at.atm.offlineLimit / 100n + 1n))),
          { size: 130 },
        ),
        // The bank's approval comes just too late.
        exploration(1, (work) => {
          const { id, offlineLimit } = work.pick(work.network.atms);
          const account = work.pick(work.network.accounts.filter(({ overdraft }) => overdraft));
          const amount = work.amount(work.pick([account.balance, offlineLimit]));
          const bounds = { earlyTimers: 1, crashes: 1, faults: 1 };
          return { calls: [withdrawal(id, work.key('w'), account.id, amount)], faultsAt: [id], bounds };
        }),
        randomFaults(20, stepFaults, busyDay),
      ],
    },
  ],
};

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crashPoints } from '../../shared/model/crash-points.ts';
import type { Fault } from '../../shared/model/faults.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { SimulatedWorld } from '../../shared/sim/simulated-world.ts';
import { simulatedNetwork as network } from '../../shared/sim/workload.ts';

// The books as one clerk would keep them, with no queues and no faults. The network must always agree.

const offlineLimit = 200_00n;

class Clerk {
  readonly accounts = new Map(network.accounts.map((account) => [account.id, { ...account, closed: false }]));
  readonly income = new Map(network.banks.map((bank) => [bank, 0n]));
  cash = 0n;

  account(id: string) {
    return this.accounts.get(id) ?? expect.fail(`There is no ${id}`);
  }

  transfer(from: string, to: string, amount: bigint, holding: boolean) {
    const [payer, payee] = [this.account(from), this.account(to)];
    const local = payer.bank === 'C' && payee.bank === 'C';
    const mayOverdraw = payer.overdraft && (local || !holding);
    if (payer.closed || (!mayOverdraw && payer.balance < amount)) return 'refused';
    if (payee.closed) return local ? 'refused' : 'returned';
    payer.balance -= amount;
    payee.balance += amount;
    return 'settled';
  }

  withdraw(id: string, amount: bigint, offline: boolean) {
    const account = this.account(id);
    const allowed = offline ? account.overdraft && amount <= offlineLimit : account.balance >= amount;
    if (account.closed || !allowed) return 'declined';
    const penalty = account.balance < amount ? network.overdraftPenalty : 0n;
    account.balance -= amount + penalty;
    this.income.set(account.bank, (this.income.get(account.bank) ?? 0n) + penalty);
    this.cash += amount;
    return 'dispensed';
  }
}

const place = fc.nat(20);
const amount = fc.oneof(fc.constantFrom(1n, 50_00n, 100_00n, offlineLimit), fc.bigInt(1n, 300_00n));
const bank = fc.constantFrom(...network.banks);
const fault: fc.Arbitrary<Fault> = fc.oneof(
  fc.record({ type: fc.constant('kill' as const), node: bank }),
  fc.record({ type: fc.constant('crash-at' as const), node: bank, point: fc.constantFrom(...crashPoints) }),
  fc.record({
    type: fc.constant('duplicate' as const),
    queue: fc.constantFrom('Q1', 'Q2', 'A>C'),
    rate: fc.constant(1),
  }),
);
const kind = <Kind extends string>(name: Kind) => fc.constant(name);
const command = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      kind: kind('transfer'),
      place,
      step: place,
      amount,
      holding: fc.boolean(),
      twice: fc.boolean(),
    }),
  },
  { weight: 4, arbitrary: fc.record({ kind: kind('withdraw'), place, amount, offline: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ kind: kind('open'), bank, amount, overdraft: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ kind: kind('close'), place }) },
  { weight: 3, arbitrary: fc.record({ kind: kind('fault'), fault }) },
);

test('every status and balance agrees with a simple model of the books', async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(fc.array(command, { maxLength: 30, size: 'max' }), async (commands) => {
    const world = new SimulatedWorld(programOf(), network);
    const clerk = new Clerk();
    for (const [number, next] of commands.entries()) {
      const id = `k${number}`;
      const ids = [...clerk.accounts.keys()];
      const at = (place: number) => ids[place % ids.length] as string;
      if (next.kind === 'transfer') {
        const [from, to] = [at(next.place), at(next.place + 1 + (next.step % (ids.length - 1)))];
        const request = { id, from, to, amount: next.amount, route: next.holding ? ('holding' as const) : undefined };
        await world.transfer(request);
        if (next.twice) expect((await world.transfer(request)).replayed).toBe(true);
        await world.settle();
        const status = clerk.transfer(from, to, next.amount, next.holding);
        expect(await world.status(id)).toBe(status);
        seen.add(status);
      } else if (next.kind === 'withdraw') {
        if (next.offline) await world.inject({ type: 'cut', node: 'ATM1' });
        const { status, mode } = await world.withdraw('ATM1', { id, account: at(next.place), amount: next.amount });
        await world.inject({ type: 'heal', node: 'ATM1' });
        expect(status).toBe(clerk.withdraw(at(next.place), next.amount, next.offline));
        seen.add(`${status} ${mode}`);
      } else if (next.kind === 'open') {
        const account = { id, bank: next.bank, balance: next.amount, overdraft: next.overdraft };
        await world.open(account);
        clerk.accounts.set(id, { ...account, closed: false });
      } else if (next.kind === 'close') {
        await world.close(at(next.place));
        clerk.account(at(next.place)).closed = true;
      } else {
        await world.inject(next.fault);
      }
      await world.settle();
    }
    for (const { id, balance } of clerk.accounts.values()) expect(await world.balance(id), id).toBe(balance);
    for (const [bank, income] of clerk.income) expect(await world.balance(`${bank}:income`)).toBe(income);
    expect(await world.balance('ATM1:cash')).toBe(clerk.cash);
    expect(await world.audit()).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
  expect(seen.size, 'three statuses of a transfer, and two of a withdrawal in each mode').toBe(7);
});

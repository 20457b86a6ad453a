import { expect, test } from 'vitest';
import { withdrawal } from '../../shared/sim/calls.ts';
import { rig } from './rig.ts';

const cash = (id: string, account: string, cents: bigint) => withdrawal('ATM1', id, account, cents);

function timedOut(call = cash('w1', 'A1', 150_00n)) {
  const net = rig();
  const caller = net.request(call);
  net.work('ATM1');
  net.fire('ATM1', 'time-out w1');
  return { net, outcome: net.outcome(caller) };
}

test.each([
  [100_00n, { status: 'dispensed', mode: 'normal' }, '0.00'],
  [100_01n, { status: 'declined', reason: 'insufficient-funds' }, '100.00'],
])(
  'in normal mode the caller waits for the bank, which pays only what the balance covers (%i)',
  (cents, record, left) => {
    const net = rig();
    expect(net.ask(cash('w1', 'A1', cents))).toBeNull();
    net.pass('C', 'A', 'C', 'ATM1');
    expect(net.outcome(0)).toMatchObject({ record });
    expect(net.settle()).toEqual([]);
    expect(net.balances('A1', 'A:approved')).toEqual([left, '0.00']);
  },
);

test('an offline withdrawal that overdraws costs one penalty', () => {
  const { net, outcome } = timedOut();
  expect(outcome).toMatchObject({ record: { status: 'dispensed', mode: 'partition' } });
  expect(net.settle()).toEqual([]);
  expect(net.balances('A1', 'A:income', 'ATM1:cash')).toEqual(['-75.00', '25.00', '150.00']);
});

test('later customers do not wait, and share one offline limit that survives a restart and is freed by the bank', () => {
  const { net } = timedOut();
  net.restart('ATM1');
  expect(net.ask(cash('w2', 'A1', 50_01n))).toMatchObject({ record: { status: 'declined', reason: 'offline-limit' } });
  expect(net.ask(cash('w3', 'A1', 50_00n))).toMatchObject({ record: { status: 'dispensed', mode: 'partition' } });
  expect(net.settle()).toEqual([]);
  expect(net.store('ATM1').listings.get('A1')?.paidOffline).toBe(0n);
  expect(net.ask(cash('w4', 'A1', 1n))).toBeNull();
});

test.each([
  ['A1', 'dispensed', '60.00'],
  ['carol', 'declined', '100.00'],
])('an approval that comes after the time-out changes nothing: %s is %s', (account, status, left) => {
  const { net, outcome } = timedOut(cash('w1', account, 40_00n));
  expect(outcome).toMatchObject({ record: { status } });
  expect(net.settle()).toEqual([]);
  expect(net.outbox('A', 'C')).toContain('1 approved');
  expect(net.balances(account, 'A:income')).toEqual([left, '0.00']);
});

test('a restart declines, and the bank gives back what it had set aside', () => {
  const net = rig();
  net.ask(cash('w1', 'A1', 40_00n));
  net.pass('C', 'A');
  expect(net.balances('A1')).toEqual(['60.00']);
  net.restart('ATM1');
  expect(net.settle()).toEqual([]);
  expect(net.outcome(0)).toMatchObject({ record: { status: 'declined', reason: 'restarted' }, replayed: true });
  expect(net.balances('A1', 'ATM1:cash')).toEqual(['100.00', '0.00']);
});

test('a repeated request shares the one decision', () => {
  const net = rig();
  net.ask(cash('w1', 'A1', 40_00n));
  net.ask(cash('w1', 'A1', 40_00n));
  expect(net.ask(cash('w1', 'A1', 41_00n))).toMatchObject({ rejected: 'key-reused' });
  expect(net.settle()).toEqual([]);
  expect([net.outcome(0), net.outcome(1)]).toMatchObject([{ replayed: false }, { replayed: true }]);
  expect(net.balances('A1', 'ATM1:cash')).toEqual(['60.00', '40.00']);
});

test('withdrawals that were accepted together time out in one transaction, and share the offline limit', () => {
  const net = rig();
  const callers = ['w1', 'w2', 'w3'].map((id) => net.request(cash(id, 'A1', 80_00n)));
  net.work('ATM1');
  const groups = net.commits('ATM1').filter(({ withdrawals }) => withdrawals.length > 0);
  const keys = groups.map(({ withdrawals }) => withdrawals.map(({ id }) => id));
  expect(keys.length).toBeLessThan(3);
  for (const group of keys) net.fire('ATM1', `time-out ${group}`);
  expect(net.commits('ATM1').filter(({ withdrawals }) => withdrawals.length > 0)).toHaveLength(2 * keys.length);
  expect(callers.map((caller) => net.outcome(caller).record.status)).toEqual(['dispensed', 'dispensed', 'declined']);
  expect(net.settle()).toEqual([]);
});

import { expect, test } from 'vitest';
import { transfer } from '../../shared/sim/calls.ts';
import { rig } from './rig.ts';

const tenDollars = transfer('t1', 'A1', 'A2', 10_00n);

test('one transaction records the transfer and enqueues both legs, and only then is the caller answered', () => {
  const net = rig();
  const caller = net.request(tenDollars);
  net.world.apply({ type: 'step', node: 'C', worker: 0, serialQueue: 'submit' });
  expect(net.commits('C')).toHaveLength(1);
  expect([net.outbox('C', 'A'), net.outbox('C', 'B')]).toEqual([['1 debit'], ['1 credit']]);
  expect(net.outcome(caller)).toBeNull();
  net.work('C');
  expect(net.outcome(caller)).toMatchObject({ record: { route: 'direct' }, replayed: false });
});

test('either leg may land first, and the status waits for both receipts', () => {
  const net = rig();
  net.ask(tenDollars);
  net.pass('B', 'C');
  expect([...net.balances('A1', 'A2'), net.status('t1')]).toEqual(['100.00', '110.00', 'pending']);
  net.pass('A');
  expect([...net.balances('A1', 'A2'), net.status('t1')]).toEqual(['90.00', '110.00', 'pending']);
  net.pass('C');
  expect(net.status('t1')).toBe('settled');
});

test('a key sent twice moves the money once, and cannot be used for anything else', () => {
  const net = rig();
  const call = transfer('txn_001', 'alice', 'bob', 200_00n);
  expect(net.ask(call)).toMatchObject({ record: { route: 'local' }, replayed: false });
  expect(net.ask(call)).toMatchObject({ replayed: true });
  expect(net.ask(transfer('txn_001', 'alice', 'bob', 201_00n))).toMatchObject({ rejected: 'key-reused' });
  expect(net.balances('alice', 'bob')).toEqual(['800.00', '700.00']);
});

test('spelling out the default route is the same request', () => {
  const net = rig();
  net.ask(tenDollars);
  expect(net.ask(transfer('t1', 'A1', 'A2', 10_00n, 'direct'))).toMatchObject({ replayed: true });
  expect(net.ask(transfer('t1', 'A1', 'A2', 10_00n, 'holding'))).toMatchObject({ rejected: 'key-reused' });
});

test.each([
  ['unknown-account', transfer('t1', 'nobody', 'A2', 1n)],
  ['internal-account', transfer('t1', 'A1', 'A3', 1n)],
  ['same-account', transfer('t1', 'A1', 'A1', 1n)],
  ['route-not-allowed', transfer('t1', 'carol', 'A2', 1n, 'direct')],
])('a request rejected as %s writes nothing and keeps its key free', (rejected, call) => {
  const net = rig();
  expect(net.ask(call)).toMatchObject({ rejected });
  expect([net.store('C').transfers.size, net.store('C').outbox.size]).toEqual([0, 0]);
  expect(net.ask(tenDollars)).toMatchObject({ replayed: false });
});

test('waiting requests share a transaction, see each other, and survive a refusal among them', () => {
  const net = rig();
  net.request(tenDollars);
  const group = [
    transfer('t2', 'bob', 'alice', 400_00n),
    transfer('t3', 'bob', 'alice', 400_00n),
    transfer('t2', 'bob', 'alice', 400_00n),
    transfer('t4', 'bob', 'alice', 100_00n),
  ].map((call) => net.request(call));
  net.work('C');
  expect(
    net
      .commits('C')
      .at(-1)
      ?.transfers.map(({ id }) => id),
  ).toEqual(['t2', 't3', 't4']);
  expect(group.map(net.outcome)).toMatchObject([
    { record: { refusal: null }, replayed: false },
    { record: { refusal: 'insufficient-funds' } },
    { replayed: true },
    { record: { refusal: null } },
  ]);
  expect(net.balances('bob')).toEqual(['0.00']);
});

test.each(['failed-transaction', 'unknown-commit'] as const)(
  'after "%s" the caller gets an error, and its retry takes effect once',
  (type) => {
    const net = rig();
    const caller = net.request(tenDollars);
    net.world.apply({ type, node: 'C', worker: 0, serialQueue: 'submit' });
    expect(net.world.callers.get(caller)?.state).toBe('failed');
    expect(net.settle()).toEqual([]);
    expect(net.outcome(caller)).toMatchObject({ replayed: type === 'unknown-commit' });
    expect([net.outbox('C', 'A'), net.balances('A1', 'A2')]).toEqual([['1 debit'], ['90.00', '110.00']]);
  },
);

import { expect, test } from 'vitest';
import { closing, opening, transfer } from '../../shared/sim/calls.ts';
import { rig } from './rig.ts';

test('the money passes through A3 and A4, and a restart sweeps A4', () => {
  const net = rig();
  const balances = () => net.balances('carol', 'A3', 'A4', 'dave');
  net.ask(transfer('t1', 'carol', 'dave', 10_00n));
  expect(balances()).toEqual(['100.00', '10.00', '0.00', '50.00']);
  net.pass('A');
  expect(balances()).toEqual(['90.00', '10.00', '0.00', '50.00']);

  for (const packet of net.take('C', 'range')) net.world.simulatedNode('C').receive(0, packet);
  for (const _effect of ['admit', 'apply'])
    net.world.apply({ type: 'step', node: 'C', worker: 0, serialQueue: 'receive A' });
  expect(balances()).toEqual(['90.00', '0.00', '10.00', '50.00']);
  net.restart('C');
  expect(balances()).toEqual(['90.00', '0.00', '0.00', '50.00']);
  expect(net.settle()).toEqual([]);
  expect([...balances(), net.status('t1')]).toEqual(['90.00', '0.00', '0.00', '60.00', 'settled']);
});

test.each(['carol', 'A1'])(
  'a refusal of %s is final, even once the funds are there and it is delivered again',
  (payer) => {
    const net = rig();
    net.ask(transfer('t1', payer, 'dave', 150_00n, 'holding'));
    const [range] = net.take('A');
    net.deliver(range);
    net.ask(transfer('t2', 'erin', payer, 100_00n));
    net.settle();
    net.deliver(range, range);
    expect(net.settle()).toEqual([]);
    expect([...net.balances(payer, 'dave', 'A3'), net.status('t1')]).toEqual(['200.00', '50.00', '0.00', 'refused']);
  },
);

test.each([
  ['direct', 'A1', 'A2'],
  ['holding', 'carol', 'A2'],
  ['payer at the clearing bank', 'erin', 'A2'],
  ['payee at the clearing bank', 'A1', 'erin'],
  ['within one bank', 'A1', 'carol'],
])('a credit to a closed account comes back once, and blocks nothing (%s)', (_name, from, to) => {
  const net = rig();
  net.ask(closing(to));
  net.ask(transfer('t1', from, to, 10_00n));
  net.ask(transfer('t2', from, 'dave', 1_00n));
  expect(net.settle()).toEqual([]);
  expect([...net.balances(from, to), net.status('t1'), net.status('t2')]).toEqual([
    '99.00',
    '100.00',
    'returned',
    'settled',
  ]);
});

test('a closed payer is refused on the spot, and so is a closed payee on the local route', () => {
  const net = rig();
  net.ask(closing('bob'));
  expect(net.ask(transfer('t1', 'bob', 'A1', 1n))).toMatchObject({ record: { refusal: 'payer-closed' } });
  expect(net.ask(transfer('t2', 'alice', 'bob', 1n))).toMatchObject({ record: { refusal: 'payee-closed' } });
  expect(net.store('C').entries).toEqual([]);
});

test('an account can be used right behind the order to open it, and its id is never free again', () => {
  const net = rig();
  const account = { id: 'fay', bank: 'B', balance: 30_00n, overdraft: false };
  net.ask(opening(account));
  net.ask(transfer('t1', 'fay', 'A1', 30_00n));
  expect(net.ask(opening(account))).toMatchObject({ replayed: true });
  expect(net.settle()).toEqual([]);
  expect(net.balances('fay', 'A1')).toEqual(['0.00', '130.00']);
  net.ask(closing('fay'));
  expect(net.ask(opening(account))).toMatchObject({ rejected: 'account-exists' });
});

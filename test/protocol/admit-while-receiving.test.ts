import { expect, test } from 'vitest';
import { runBatch } from '../../services/cli/simulation/batch.ts';
import { programOf } from '../../services/cli/simulation/program.ts';
import { admitWhileReceiving } from '../../services/node/admit-while-receiving.ts';
import type { Range } from '../../shared/model/packets.ts';
import { transfer } from '../../shared/sim/calls.ts';
import { simulatedNetwork } from '../../shared/sim/workload.ts';
import { rig } from './rig.ts';

const start = () => rig({}, simulatedNetwork, admitWhileReceiving);

function rangeForA(net, id) {
  net.ask(transfer(id, 'A1', 'A2', 10_00n));
  return net.take('A', 'range')[0] as Range;
}

test('a range is applied by its first effect', () => {
  const net = start();
  net.world.site('A').receive(0, rangeForA(net, 't1'));
  net.world.apply({ type: 'step', node: 'A', worker: 0, lane: 'receive C' });
  expect(net.balances('A1')).toEqual(['90.00']);
});

test('a range of another network is answered with a hello, and not applied', () => {
  const net = start();
  net.deliver({ ...rangeForA(net, 't1'), identity: 'another network' });
  expect(net.balances('A1')).toEqual(['100.00']);
  expect(net.take('C').map(({ type }) => type)).toEqual(['hello']);
});

test('a range that contradicts the outbox halts the link, and neither it nor a sound one is applied', () => {
  const net = start();
  const range = rangeForA(net, 't1');
  net.deliver({ ...range, processed: { seq: 7, token: 'lost' } }, range);
  expect(net.sender('A', 'C')).toMatchObject({ state: 'halted', haltReason: expect.stringContaining('lost commits') });
  expect(net.balances('A1')).toEqual(['100.00']);
  expect(net.take('C')).toEqual([]);
});

test('every guarantee holds under faults', () => {
  const batch = { settings: { transfers: 25 }, firstSeed: 1, runs: 100 };
  expect(runBatch(programOf(admitWhileReceiving), batch).failedSeeds).toEqual([]);
});

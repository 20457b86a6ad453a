import { expect, test } from 'vitest';
import { runBatch } from '../../services/cli/simulation/batch.ts';
import { createProtocol } from '../../shared/protocol/protocol.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { transfer } from '../../shared/sim/calls.ts';
import { allFaultKinds, faultKinds } from '../../shared/sim/random-faults.ts';
import { replay } from '../../shared/sim/replay.ts';
import { simulate } from '../../shared/sim/simulate.ts';
import { simulatedNetwork } from '../../shared/sim/workload.ts';

const program = programOf();

test('a fixed set of seeds keeps every guarantee, and reaches every fault and rare path', () => {
  const { failedSeeds, reached } = runBatch(program, {
    settings: { transfers: 25, faults: allFaultKinds },
    firstSeed: 1,
    runs: 300,
  });
  expect(failedSeeds).toEqual([]);
  expect(Object.entries(reached).filter(([, times]) => times === 0)).toEqual([]);
});

test.each([
  ['one bank and no accounts', { banks: ['C'], accounts: [], atms: [] }],
  [
    'ten banks, with another name for the clearing bank',
    {
      banks: [...'KLMNOPQRST'],
      clearing: 'M',
      accounts: [...'KLMNOPQRST'].map((bank, at) => ({
        id: `${bank}1`,
        bank,
        balance: 90_00n,
        overdraft: at % 2 === 0,
      })),
    },
  ],
])('so does a network of %s', (_name, changes) => {
  const settings = { transfers: 25, network: { ...simulatedNetwork, ...changes } };
  expect(runBatch(program, { settings, firstSeed: 1, runs: 20 }).failedSeeds).toEqual([]);
});

test('a seed decides the whole run, and a replay of its moves writes the same entries', () => {
  const [first, again, other] = [7, 7, 8].map((seed) => simulate(program, { seed, transfers: 30, keepMoves: true }));
  if (!first || !again || !other) throw new Error('A run is missing');
  expect([again.traceHash, again.world.script]).toEqual([first.traceHash, first.world.script]);
  expect(other.traceHash).not.toBe(first.traceHash);
  const replayed = replay(program, first.world.script);
  for (const [node, { store }] of first.world.simulatedNodes)
    expect(replayed.simulatedNode(node).store.entries).toEqual(store.entries);
});

test.each(faultKinds.filter((kind) => kind !== 'delay'))('only the fault that is asked for strikes: %s', (kind) => {
  const { reached } = runBatch(program, { settings: { transfers: 25, faults: [kind] }, firstSeed: 1, runs: 8 });
  // Any fault may let one packet past another. The loss of a second worker is a crash.
  const others = faultKinds.filter((other) => other !== 'delay' && !(kind === 'second-worker' && other === 'crash'));
  expect(others.filter((other) => reached[other] > 0)).toEqual([kind]);
});

test('a worker boots afresh after each crash', () => {
  let boots = 0;
  const counting = { ...program, boot: () => ++boots && createProtocol() } as typeof program;
  const { reached, world } = simulate(counting, { seed: 1, transfers: 25, faults: ['crash'] });
  expect(reached.crash).toBeGreaterThan(0);
  expect(boots).toBe(world.simulatedNodes.size + reached.crash);
});

test.each([
  ['throws', 'no-errors', () => expect.fail('on purpose')],
  ['does nothing', 'progress', function* () {}],
  [
    'never ends',
    'progress',
    function* () {
      for (;;) yield { type: 'read', readSet: {} } as const;
    },
  ],
])('a run ends, and fails, if a handler %s', (_name, property, submit) => {
  const { failures } = simulate(programOf({ submit }), {
    seed: 1,
    calls: [transfer('t1', 'A1', 'A2', 1n)],
    faults: [],
  });
  expect(failures[0]?.violation.property).toBe(property);
});

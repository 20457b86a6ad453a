import { describe, expect, test } from 'vitest';
import { limits } from '../../shared/model/limits.ts';
import { closing, opening, transfer, withdrawal } from '../../shared/sim/calls.ts';
import { Scheduler } from '../../shared/sim/scheduler.ts';
import { rig } from './rig.ts';

const everyNode = ['A', 'B', 'C', 'ATM1', 'ATM2'];

function restore(net, ...nodes: string[]) {
  for (const node of nodes) net.world.apply({ type: 'crash', node, worker: 0 });
  net.world.apply({ type: 'restore', nodes });
  for (const node of nodes) net.restart(node);
}

function wait(net, durationMs = 5_000) {
  const scheduler = new Scheduler(net.world);
  scheduler.runFor(durationMs);
  scheduler.detach();
}

/** A network in which `node` has lost the commits that `call` led to. */
function afterLosing(node: string, call) {
  const net = rig();
  net.world.apply({ type: 'backup' });
  net.ask(call);
  wait(net);
  const newer = net.store(node).copy();
  restore(net, node);
  wait(net);
  return { net, newer };
}

const halted = (queue: string) => ({
  rejected: 'link-halted',
  detail: expect.stringMatching(`${queue}, which is halted.* See docs/backups.md`),
});

test('a job from a future that a restore has undone moves nothing and halts nothing', () => {
  const net = rig();
  net.world.apply({ type: 'backup' });
  net.ask(transfer('t1', 'A1', 'A2', 10_00n));
  net.pass('A');
  restore(net, ...everyNode);
  expect(net.settle()).toEqual([]);
  expect(net.balances('A1', 'A2')).toEqual(['100.00', '100.00']);
});

test('a job that outlives only its worker still applies, with its sender down', () => {
  const net = rig();
  net.ask(transfer('t1', 'A1', 'A2', 10_00n));
  net.world.apply({ type: 'crash', node: 'C', worker: 0 });
  net.restart('B');
  net.pass('B');
  expect(net.balances('A2')).toEqual(['110.00']);
});

describe("with a bank's link halted", () => {
  const first = transfer('t1', 'A1', 'A2', 10_00n);

  test.each([
    ['a transfer from it', transfer('t2', 'A1', 'A2', 1n)],
    ['a transfer to it', transfer('t2', 'alice', 'A1', 1n)],
    ['a transfer by the holding route', transfer('t2', 'dave', 'carol', 1n)],
    ['an opening', opening({ id: 'new', bank: 'A', balance: 1n, overdraft: false })],
    ['a closing', closing('A1')],
    ['a withdrawal', withdrawal('ATM1', 'w1', 'A1', 1n)],
  ])('%s is turned away, even after restarts with the bank down', (_name, call) => {
    const { net } = afterLosing('A', first);
    net.world.apply({ type: 'crash', node: 'A', worker: 0 });
    for (const node of ['C', 'ATM1']) net.restart(node);
    expect(net.ask(call)).toMatchObject(halted('Q1'));
  });

  test('an ATM does not forget the halt when an older packet overtakes the news', () => {
    const net = rig();
    net.fire('C', 'probe ATM1');
    const older = net.take('ATM1');
    net.world.apply({ type: 'backup' });
    net.ask(first);
    wait(net);
    restore(net, 'A');
    wait(net);
    net.deliver(...older);
    expect(net.ask(withdrawal('ATM1', 'w1', 'A1', 200_00n))).toMatchObject(halted('Q1'));
  });

  test('a repeat is still answered, and the other links go on', () => {
    const { net } = afterLosing('A', first);
    expect(net.ask(first)).toMatchObject({ replayed: true });
    net.ask(transfer('t2', 'A2', 'bob', 1n));
    const caller = net.request(withdrawal('ATM1', 'w1', 'A2', 1n));
    wait(net);
    expect([net.status('t2'), net.outcome(caller).record.status]).toEqual(['settled', 'dispensed']);
  });

  test('a withdrawal that was already waiting is declined, not paid offline', () => {
    const net = rig();
    net.world.apply({ type: 'backup' });
    net.ask(first);
    wait(net);
    restore(net, 'A');
    // Its time-out dies with the worker that took it.
    net.world.apply({ type: 'start', node: 'ATM1', worker: 1 });
    net.work('ATM1');
    const caller = net.request(withdrawal('ATM1', 'w1', 'A1', 1n), 1);
    net.work('ATM1');
    net.world.apply({ type: 'crash', node: 'ATM1', worker: 1 });
    wait(net);
    expect(net.outcome(caller).record).toMatchObject({ status: 'declined', reason: 'link-halted' });
  });

  test('the newer data ends the halt, and the key that was turned away is still free', () => {
    const { net, newer } = afterLosing('A', first);
    const later = transfer('t2', 'A1', 'A2', 1_00n);
    expect(net.ask(later)).toMatchObject(halted('Q1'));
    net.world.simulatedNode('A').putBack(newer);
    net.restart('A');
    wait(net);
    expect(net.ask(later)).toMatchObject({ replayed: false });
    wait(net);
    expect(net.balances('A1', 'A2')).toEqual(['89.00', '111.00']);
  });
});

describe('when the clearing bank has lost commits that only Bank A has seen', () => {
  const first = transfer('t1', 'A1', 'bob', 10_00n);
  const local = transfer('t2', 'alice', 'bob', 1n);
  const turnedAway = {
    rejected: 'link-halted',
    detail: expect.stringMatching(/C has lost commits.* Stop C and bring its database to its last commit/),
  };

  /** Bank C has been restored and has started, and has heard from nobody yet. */
  function justRestored() {
    const net = rig();
    net.world.apply({ type: 'backup' });
    net.ask(first);
    wait(net);
    const newer = net.store('C').copy();
    restore(net, 'C');
    return { net, newer };
  }

  test.each([
    ['a transfer between its own accounts', local],
    ['a transfer over another link', transfer('t2', 'A2', 'bob', 1n)],
    ['an opening', opening({ id: 'new', bank: 'C', balance: 1n, overdraft: false })],
    ['a closing', closing('bob')],
    ['a withdrawal', withdrawal('ATM1', 'w1', 'A2', 1n)],
  ])('%s is turned away, even after a restart with Bank A down', (_name, call) => {
    const { net } = afterLosing('C', first);
    net.world.apply({ type: 'crash', node: 'A', worker: 0 });
    net.restart('C');
    expect(net.ask(call)).toMatchObject(turnedAway);
  });

  test('a request that comes before Bank A has been heard is not accepted either', () => {
    const { net } = justRestored();
    net.pass('B', 'ATM1', 'ATM2', 'C', 'B', 'ATM1', 'ATM2', 'C');
    const caller = net.request(local);
    wait(net);
    expect(net.outcome(caller)).toMatchObject(turnedAway);
  });

  test('it passes nothing on from its other links, so its last commit ends every halt and undoes nothing', () => {
    const { net, newer } = justRestored();
    const caller = net.request(withdrawal('ATM1', 'w1', 'A2', 1n));
    net.work('ATM1');
    for (let round = 0; round < 3; round++) net.pass('ATM1', 'ATM2', 'B', 'C');
    wait(net);
    expect(net.outbox('C', 'B')).toEqual([]);
    expect(net.outcome(caller).record).toMatchObject({ status: 'declined', reason: 'link-halted' });

    net.world.simulatedNode('C').putBack(newer);
    net.restart('C');
    expect(net.settle()).toEqual([]);
    expect(net.world.ledgers.mustHalt('C', 'B')).toBe(false);
    expect(net.status('t1')).toBe('settled');
  });
});

test('with Bank A down, the clearing bank accepts at once after a crash, and after a wait in a new incarnation', () => {
  const net = rig();
  net.world.apply({ type: 'crash', node: 'A', worker: 0 });
  net.restart('C');
  expect(net.ask(transfer('t1', 'A1', 'A2', 1n))).toMatchObject({ replayed: false });

  net.world.apply({ type: 'backup' });
  restore(net, 'C');
  const caller = net.request(transfer('t2', 'A1', 'A2', 1n));
  wait(net, limits.compareWithinMs - 500);
  expect(net.outcome(caller)).toBeNull();
  wait(net, limits.compareWithinMs + 500);
  expect(net.outcome(caller)).toMatchObject({ replayed: false });
});

test('a restored ATM that knows it is halted pays nothing, even cut off and restarted', () => {
  const { net } = afterLosing('ATM1', withdrawal('ATM1', 'w1', 'A1', 10_00n));
  net.world.apply({ type: 'cut', node: 'ATM1' });
  net.restart('ATM1');
  wait(net);
  expect(net.ask(withdrawal('ATM1', 'w2', 'A1', 200_00n))).toMatchObject(halted('C>ATM1'));
});

import { describe, expect, test } from 'vitest';
import { limits } from '../../shared/model/limits.ts';
import type { Range } from '../../shared/model/packets.ts';
import { transfer } from '../../shared/sim/calls.ts';
import { rig } from './rig.ts';

const pay = (id: string, cents: bigint) => transfer(id, 'A1', 'A2', cents);

describe('the receiver', () => {
  test('applies a message, advances NQ and enqueues its receipt in one transaction', () => {
    const net = rig();
    net.ask(pay('t1', 10_00n));
    net.pass('A');
    const [changes, ...more] = net.commits('A');
    expect(changes).toMatchObject({ entries: [{ account: 'A1', balance: 90_00n }], advanced: [{ nq: 1 }] });
    expect([more, net.outbox('A', 'C')]).toEqual([[], ['1 receipt']]);
  });

  test('skips and counts a redelivery, and still answers it', () => {
    const net = rig();
    net.ask(pay('t1', 10_00n));
    const [range] = net.take('A');
    net.deliver(range, range, range);
    expect(net.balances('A1')).toEqual(['90.00']);
    expect(net.store('A').link('C')).toMatchObject({ nq: 1, skipped: 2 });
    expect(net.take('C', 'answer')).toHaveLength(3);
    expect(net.outbox('A', 'C')).toEqual(['1 receipt']);
  });

  test('applies nothing beyond a gap, and asks for a resend', () => {
    const net = rig();
    net.ask(pay('t1', 1_00n));
    net.ask(pay('t2', 2_00n));
    net.deliver(net.take('A')[1]);
    expect(net.balances('A1')).toEqual(['100.00']);
    expect(net.world.broker.inbox('C')).toMatchObject([{ type: 'answer', processed: { seq: 0 }, resend: true }]);
    net.pass('C', 'A');
    expect(net.store('A').entries.map(({ reference }) => reference)).toEqual(['t1', 't2']);
  });

  test('applies a message once when two workers have both admitted it', () => {
    const net = rig({ secondWorkers: ['A'] });
    net.ask(pay('t1', 10_00n));
    const [range] = net.take('A') as [Range];
    for (const worker of [0, 1]) {
      net.world.simulatedNode('A').receive(worker, range);
      net.world.apply({ type: 'step', node: 'A', worker, serialQueue: 'receive C' });
    }
    net.work('A');
    expect(net.store('A').link('C')).toMatchObject({ nq: 1, skipped: 1 });
    expect(net.balances('A1')).toEqual(['90.00']);
  });

  test('sends no receipt for a receipt', () => {
    const net = rig();
    net.ask(pay('t1', 10_00n));
    expect(net.settle()).toEqual([]);
    expect([net.outbox('C', 'A'), net.outbox('A', 'C')]).toEqual([['1 debit'], ['1 receipt']]);
  });
});

describe('the sender', () => {
  test('keeps to its window while the receiver is silent, and then sends the backlog as one range', () => {
    const net = rig();
    for (let number = 1; number <= 10; number++) net.ask(pay(`t${number}`, 1n));
    expect(net.world.broker.inbox('A')).toHaveLength(limits.maxRangesInFlight);
    net.pass('A', 'C');
    expect((net.take('A', 'range') as Range[]).map(({ messages }) => messages.length)).toEqual([8]);
  });

  test('probes with backoff, and resends from the NQ that it is told', () => {
    const net = rig();
    net.ask(pay('t1', 10_00n));
    const waitsMs = [0, 1, 2, 3].map(() => {
      net.take('A');
      net.fire('C', 'probe A');
      return net.world.simulatedNode('C').workers[0]?.timers.get('probe A')?.afterMs;
    });
    expect(waitsMs).toEqual([250, 500, 1_000, 1_000]);
    net.pass('A', 'C', 'A');
    expect(net.balances('A1')).toEqual(['90.00']);
  });

  test('resends as soon as a restarted receiver announces its NQ', () => {
    const net = rig();
    net.ask(pay('t1', 10_00n));
    net.take('A');
    net.restart('A');
    net.pass('C', 'A');
    expect(net.balances('A1')).toEqual(['90.00']);
  });
});

describe('histories', () => {
  test('a new node applies no job of an earlier network', () => {
    const earlier = rig();
    earlier.ask(pay('old', 50_00n));
    const stale = { ...(earlier.take('A')[0] as Range), identity: 'an earlier network' };
    const net = rig({ coldStart: true });
    net.deliver(
      stale,
      { type: 'welcome', from: 'C', to: 'A', nonce: 'an earlier nonce', identity: stale.identity },
      stale,
    );
    net.ask(pay('t1', 10_00n));
    expect(net.settle()).toEqual([]);
    net.deliver(stale);
    expect(net.balances('A1')).toEqual(['90.00']);
  });

  test.each([
    ['is shorter', 0, /has processed 1 messages, but the outbox of C holds 0/],
    ['has reused the number', 1, /has processed a different message 1/],
  ])('a restored outbox that %s halts the link, with the reason', (_name, newTransfers, reason) => {
    const net = rig();
    const backup = net.store('C').copy();
    net.ask(pay('t1', 10_00n));
    net.settle();
    net.world.simulatedNode('C').putBack(backup);
    net.restart('C');
    net.fire('C', 'end-comparison');
    if (newTransfers > 0) net.ask(pay('t2', 20_00n));
    net.pass('A', 'C', 'A', 'C', 'A');
    for (const link of [net.store('C').link('A'), net.store('A').link('C')]) expect(link.haltReason).toMatch(reason);
    expect(net.balances('A1')).toEqual(['90.00']);
  });
});

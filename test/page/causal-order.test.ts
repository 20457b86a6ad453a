import fc from 'fast-check';
import { expect, test } from 'vitest';
import { defaultNetwork } from '../../shared/model/network.ts';
import { CausalOrder, causeAwaitedMs } from '../../shared/report/causal-order.ts';
import type { NodeEvent } from '../../shared/report/events.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { transfer, withdrawal } from '../../shared/sim/calls.ts';
import { EventObserver } from '../../shared/sim/event-observer.ts';
import { startWorld } from '../../shared/sim/replay.ts';
import { Scheduler } from '../../shared/sim/scheduler.ts';

function eventsOfARun() {
  const events: NodeEvent[] = [];
  const world = startWorld(programOf(), { network: defaultNetwork });
  world.observers.push(new EventObserver(defaultNetwork, (event) => events.push(event)));
  const scheduler = new Scheduler(world);
  scheduler.call(transfer('t1', 'A1', 'A2', 10_00n));
  scheduler.call(transfer('t2', 'A1', 'A2', 10_00n, 'holding'), 3);
  scheduler.call(withdrawal('ATM1', 'w1', 'A2', 5_00n), 5);
  scheduler.settle();
  return events;
}

test('however the nodes take turns to report, no message is applied before it is written', () => {
  const events = eventsOfARun();
  const turns = fc.shuffledSubarray(
    events.map(({ node }) => node),
    { minLength: events.length },
  );
  const check = (nodes: string[]) => {
    const told: NodeEvent[] = [];
    const order = new CausalOrder((event) => told.push(event));
    const left = [...events];
    for (const node of nodes)
      order.add(
        left.splice(
          left.findIndex((event) => event.node === node),
          1,
        )[0],
        0,
      );
    expect(told).toHaveLength(events.length);
    const written = new Map<string, number>();
    for (const { applied, enqueued } of told.filter((event) => event.type === 'committed')) {
      for (const { queue, last } of applied) expect(written.get(queue)).toBeGreaterThanOrEqual(last);
      for (const { queue, last } of enqueued) written.set(queue, last);
    }
  };
  fc.assert(fc.property(turns, check), { seed: 1 });
});

test('an event whose cause never comes is told all the same, and a restart before the work that follows it', () => {
  const told: string[] = [];
  const order = new CausalOrder(({ type }) => told.push(type));
  const range = { queue: 'Q1', first: 1, last: 1, messages: [] };
  order.add({ type: 'died', node: 'A' }, 0);
  order.add({ type: 'received', node: 'A', range }, 0);
  order.add({ type: 'ready', node: 'A' }, 1);
  expect(told).toEqual(['died', 'ready']);
  order.release(causeAwaitedMs);
  expect(told).toEqual(['died', 'ready', 'received']);
});

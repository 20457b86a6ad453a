import { expect, test } from 'vitest';
import { Rebuild } from '../../services/console/rebuild.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { closing, transfer, withdrawal } from '../../shared/sim/calls.ts';
import { finish, startWorld } from '../../shared/sim/replay.ts';
import { Scheduler } from '../../shared/sim/scheduler.ts';
import { simulate } from '../../shared/sim/simulate.ts';
import { rig } from './rig.ts';

/** Stops Bank A, puts its backup back, rebuilds it, and lets the network settle under every check. */
async function loseAndRebuild(world, backup) {
  for (const worker of [0, 1]) world.apply({ type: 'crash', node: 'A', worker });
  world.simulatedNode('A').putBack(backup);
  await new Rebuild(world.network, 'A', (node) => world.simulatedNode(node).store).run();
  // The checks of each instant would count the bank's catching up with the receipts as news.
  world.ledgers.history = 'torn';
  // A real bank takes back the jobs of its earlier incarnation when it starts.
  world.broker.wipe();
  finish(new Scheduler(world));
  expect(world.ledgers.haveDiverged('C', 'A')).toBe(false);
  expect([...world.violations.values()]).toEqual([]);
}

test('a bank that is lost at any moment of a stormy run is rebuilt, and every guarantee holds', async () => {
  let rebuilt = 0;
  for (let seed = 1; seed <= 60; seed++) {
    const { setup, moves } = simulate(programOf(), { seed, transfers: 25, keepMoves: true }).world.script;
    const world = startWorld(programOf(), setup);
    const backupAt = Math.floor((moves.length * (seed % 5)) / 10);
    for (const move of moves.slice(0, backupAt)) world.apply(move);
    const backup = world.simulatedNode('A').store.copy();
    for (const move of moves.slice(backupAt, Math.floor((moves.length * (5 + (seed % 6))) / 10))) world.apply(move);
    const clearing = world.simulatedNode('C');
    for (const worker of [0, 1]) world.apply({ type: 'crash', node: 'C', worker });
    if (clearing.store.link('A').nq <= backup.link('C').head) continue;
    await loseAndRebuild(world, backup);
    rebuilt++;
  }
  expect(rebuilt).toBeGreaterThan(30);
});

test.each([1, 2, 3, 4])('%i replies that came without their receipt are not sent again', async (heard) => {
  const net = rig();
  const backup = net.store('A').copy();
  net.world.apply({ type: 'cut', node: 'C' });
  net.ask(transfer('paid', 'carol', 'bob', 60_00n));
  net.ask(transfer('refused', 'carol', 'bob', 60_00n));
  net.ask(closing('carol'));
  net.ask(transfer('returned', 'alice', 'carol', 5_00n));
  net.ask(withdrawal('ATM1', 'w1', 'A1', 20_00n));
  for (const packet of net.take('C')) net.deliver(packet);
  net.world.apply({ type: 'heal', node: 'C' });
  net.work('C');
  net.pass('A', 'C', 'A');
  const [range] = net.take('C', 'range');
  expect(range.messages.map(({ message }) => message.kind).join()).toBe('confirmed,refused,bounced,approved,receipt');
  net.deliver({ ...range, messages: range.messages.slice(0, heard) });

  await loseAndRebuild(net.world, backup);
  expect(['paid', 'refused', 'returned'].map(net.status)).toEqual(['settled', 'refused', 'returned']);
});

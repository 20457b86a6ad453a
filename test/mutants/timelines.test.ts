import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MemoryHistory } from '../../shared/history/memory-history.ts';
import { transferTimeline, withdrawalTimelines } from '../../shared/history/timeline.ts';
import { formatCents } from '../../shared/model/money.ts';
import { nodesOf, queueName } from '../../shared/model/network.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { replay } from '../../shared/sim/replay.ts';
import { simulate } from '../../shared/sim/simulate.ts';

const mutants = readdirSync(new URL('handlers', import.meta.url)).map((file) => file.replace('.ts', ''));

test.each(['none', ...mutants])(
  'with the mutant %s, a timeline has exactly the rows that were written',
  async (name) => {
    const program = programOf(name === 'none' ? {} : (await import(`./handlers/${name}.ts`)).default);
    const { script, network } = simulate(program, { seed: 2, transfers: 20, keepMoves: true }).world;
    const nodes = nodesOf(network);
    const byNode = new Map(nodes.map((node) => [node, new MemoryHistory(() => world.simulatedNode(node).store)]));
    const world = replay(program, script, ({ observers }) => {
      // Each node's clock counts only its own commits, so the clocks disagree.
      observers.push({ happened: (it) => it.type === 'committed' && byNode.get(it.node).record(it.changes, 0) });
    });
    const histories = (node, work) => work(byNode.get(node));
    const stores = nodes.map((node) => [node, world.simulatedNode(node).store]);

    const timelines = new Map();
    for (const id of world.simulatedNode('C').store.transfers.keys())
      timelines.set(id, await transferTimeline(network, histories, id));
    for (const { id } of network.atms) {
      for (const reference of world.simulatedNode(id).store.withdrawals.keys()) {
        timelines.set(reference, (await withdrawalTimelines(network, histories, reference))[0]);
      }
    }
    expect(timelines.size).toBeGreaterThan(5);
    for (const [reference, { steps }] of timelines) {
      const posted = steps.flatMap(({ node, postings }) => postings.map((it) => `${node} ${it.account} ${it.amount}`));
      const entries = stores.flatMap(([node, store]) =>
        store.entriesAbout(reference).map((it) => `${node} ${it.account} ${formatCents(it.amount)}`),
      );
      expect(posted.sort(), reference).toEqual(entries.sort());

      const label = ({ queue, seq }) => `${queue} ${seq}`;
      const messages = stores.flatMap(([node, store]) =>
        store.messagesAbout(reference).map(({ peer, seq }) => label({ queue: queueName(network, node, peer), seq })),
      );
      expect(steps.flatMap(({ enqueued }) => enqueued.map(label)).sort(), reference).toEqual(messages.sort());
      for (const [index, { processed }] of steps.entries()) {
        if (processed) expect(steps.slice(0, index).flatMap(({ enqueued }) => enqueued)).toContainEqual(processed);
      }
    }
  },
);

import type { NetworkControl } from '../../../shared/control/network-control.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import { type NodeId, nodesOf, queuesOf } from '../../../shared/model/network.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import type { Keeper } from './keeper.ts';

type NetworkFacts = Pick<NetworkControl, 'definition' | 'databaseUrls' | 'embedded' | 'poolSize' | 'broker'>;

/** Joins the keepers, each of which starts, stops and watches one node, into one control for the whole network. */
export function controlNetwork(facts: NetworkFacts, keepers: ReadonlyMap<NodeId, Keeper>, log: Logger): NetworkControl {
  function keeperOf(node: NodeId): Keeper {
    const keeper = keepers.get(node);
    if (!keeper) throw new UsageError(`There is no node ${node}.`);
    return keeper;
  }

  async function inject(fault: Fault): Promise<void> {
    if (fault.type === 'wipe-broker') {
      log.info({ fault }, 'a fault was ordered');
      // BullMQ is slow to load, and a supervisor has little other use for it.
      const { dropJobs } = await import('../../../shared/bullmq/wipe.ts');
      return dropJobs(facts.broker, nodesOf(facts.definition));
    }
    if ('node' in fault) return keeperOf(fault.node).inject(fault);
    // The remaining faults drop, duplicate or delay a queue's messages, and the queue's sender carries them out.
    const queue = queuesOf(facts.definition).find(({ name }) => name === fault.queue);
    if (!queue) throw new UsageError(`There is no queue ${fault.queue}.`);
    return keeperOf(queue.from).inject({ type: fault.type, peer: queue.to, rate: fault.rate });
  }

  return {
    ...facts,
    inject,
    steer: (node, steering) => keeperOf(node).inject(steering),
    node: (id) => keeperOf(id).describe(),
    nodes: () => Promise.all([...keepers.values()].map((keeper) => keeper.describe())),
    watch(listener) {
      const stops = [...keepers.values()].map((keeper) => keeper.watch((event) => listener(event)));
      return () => {
        for (const stop of stops) stop();
      };
    },
  };
}

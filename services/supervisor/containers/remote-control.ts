import type { NetworkControl } from '../../../shared/control/network-control.ts';
import { type NodeId, nodesOf } from '../../../shared/model/network.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import { controlNetwork } from '../nodes/control.ts';
import { Container } from './container.ts';
import { type ContainerSettings, nodeUrl } from './environment.ts';
import { RemoteKeeper } from './remote-keeper.ts';

/** Lets the console control nodes that each run in a container of their own. */
export function controlContainers({ definition, broker, token }: ContainerSettings, log: Logger): NetworkControl {
  const byNode = <Value>(make: (node: NodeId) => Value): Map<NodeId, Value> =>
    new Map(nodesOf(definition).map((node) => [node, make(node)]));
  const databaseUrls = byNode((node) => nodeUrl('DATABASE_URL', node));
  const databases = byNode((node) => new Container(`the database of ${node}`, String(databaseUrls.get(node))));
  const brokerContainer = new Container('the broker', broker.url);
  return {
    ...controlNetwork(
      { definition, broker, embedded: false, databaseUrls },
      byNode((node) => new RemoteKeeper(node, nodeUrl('KEEPER_URL', node), token)),
      log,
    ),
    async remedyFor(server) {
      const container = server === 'broker' ? brokerContainer : databases.get(server.databaseOf);
      return (await container?.ailment())?.remedy;
    },
  };
}

import { type NodeId, nodesOf } from '../../../shared/model/network.ts';
import type { NetworkControl } from '../../../shared/runtime/network-control.ts';
import { controlNetwork } from '../nodes/control.ts';
import { type ContainerSettings, nodeVariable } from './environment.ts';
import { RemoteKeeper } from './remote-keeper.ts';

/** The console's hold on nodes that each have a container of their own. */
export function controlContainers({ definition, broker, token }: ContainerSettings): NetworkControl {
  const byNode = <Value>(make: (node: NodeId) => Value): Map<NodeId, Value> =>
    new Map(nodesOf(definition).map((node) => [node, make(node)]));
  return controlNetwork(
    { definition, broker, embedded: false, databaseUrls: byNode((node) => nodeVariable('DATABASE_URL', node)) },
    byNode((node) => new RemoteKeeper(node, nodeVariable('KEEPER_URL', node), token)),
  );
}

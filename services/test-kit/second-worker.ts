import { Client } from '../../shared/client/client.ts';
import type { NodeProcess } from '../../shared/control/network-control.ts';
import type { KeeperFault } from '../supervisor/nodes/keeper.ts';
import type { NodeKeeper } from '../supervisor/nodes/node-keeper.ts';

/** A second process for one node, on the same database and queues. It is restarted when it dies, like the first. */
export interface SecondWorker {
  /** Talks to this process alone, which answers only its own node's routes. */
  readonly client: Client;
  describe(): Promise<NodeProcess>;
  /** Injects a fault into this process alone, such as `{ type: 'pause' }` or `{ type: 'crash-at', point }`. */
  inject(fault: KeeperFault): Promise<void>;
  dispose(): Promise<void>;
}

export async function secondWorkerOf(keeper: NodeKeeper, retryForMs: number): Promise<SecondWorker> {
  return {
    client: new Client({ url: (await keeper.describe()).url, retryForMs }),
    describe: () => keeper.describe(),
    inject: (fault) => keeper.inject(fault),
    dispose: () => keeper.close(),
  };
}

import { poll } from '../../../shared/host/processes/waiting.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import type { TestNetwork } from '../test-network.ts';
import type { ChaosFault } from './schedule.ts';

/** How long to wait for a node to reach the point at which it is to crash. After that it may crash in a later round. */
const reachPointWithinMs = 2_000;

export type Cure = () => unknown;

/** Injects a fault. If the fault lasts until it is lifted, returns the function that lifts it. */
export async function inject(network: TestNetwork, chaosFault: ChaosFault): Promise<Cure | undefined> {
  const { kind, node, point, queue, rate, link } = chaosFault;
  const lasting = async (fault: Fault, cure: Fault): Promise<Cure> => {
    await network.control.inject(fault);
    return () => network.control.inject(cure);
  };
  switch (kind) {
    case 'kill':
      await network.control.inject({ type: kind, node });
      return undefined;
    case 'crash-at':
      await network.control.inject({ type: kind, node, point });
      await poll(async () => !(await isArmed(network, chaosFault)), reachPointWithinMs);
      return undefined;
    case 'wipe-broker':
      await network.control.inject({ type: kind });
      return undefined;
    case 'stop':
      return lasting({ type: kind, node }, { type: 'start', node });
    case 'pause':
      return lasting({ type: kind, node }, { type: 'resume', node });
    case 'cut':
      return lasting({ type: kind, node }, { type: 'heal', node });
    case 'drop':
    case 'duplicate':
    case 'delay':
      return lasting({ type: kind, queue, rate }, { type: kind, queue, rate: 0 });
    case 'black-hole':
      return network.blackHole(node, link).heal;
    case 'crash-postgres':
    case 'crash-redis': {
      const server = kind === 'crash-postgres' ? network.postgres : network.redis;
      await server.crash();
      return () => server.start();
    }
  }
}

export async function isArmed(network: TestNetwork, { node, point }: ChaosFault): Promise<boolean> {
  return (await network.control.nodes()).some(({ id, faults }) => id === node && faults.crashAt.includes(point));
}

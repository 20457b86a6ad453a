import { reachablePoints } from '../api/faults.ts';
import type { Fault } from '../model/faults.ts';
import type { Network } from '../model/network.ts';

/** Says why a fault will have no effect. Without this, a test that arms the wrong node would pass with no crash in it. */
export function whyIdle(fault: Fault, network: Network): string | undefined {
  if (fault.type !== 'crash-at' || reachablePoints(network, fault.node).includes(fault.point)) return undefined;
  return `${fault.node} never reaches ${fault.point}, so it will not crash there.`;
}

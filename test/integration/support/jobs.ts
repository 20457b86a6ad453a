import type { TestNetwork } from '../../../services/testing/index.ts';
import { withInboxes } from '../../../shared/runtime/broker/wipe.ts';

/** How many jobs the broker holds for a node. */
export async function waitingJobs(network: TestNetwork, node: string): Promise<number> {
  let count = 0;
  await withInboxes(network.control.broker, [node], async (inbox) => {
    count = await inbox.getWaitingCount();
  });
  return count;
}

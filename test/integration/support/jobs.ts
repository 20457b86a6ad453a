import type { TestNetwork } from '../../../services/test-kit/index.ts';
import { withInboxes } from '../../../shared/bullmq/wipe.ts';

/** How many jobs the broker holds for a node. */
export async function waitingJobs(network: TestNetwork, node: string): Promise<number> {
  let count = 0;
  await withInboxes(network.control.broker, [node], async (inbox) => {
    count = await inbox.getWaitingCount();
  });
  return count;
}

/** How many of a node's jobs, waiting or in hand, carry messages. */
export async function waitingRanges(network: TestNetwork, node: string): Promise<number> {
  let count = 0;
  await withInboxes(network.control.broker, [node], async (inbox) => {
    count = [...(await inbox.getWaiting()), ...(await inbox.getActive())].filter((job) => job?.data.lines).length;
  });
  return count;
}

import type { BrokerSettings } from '../control/node-process.ts';
import { Unavailable } from '../model/errors.ts';
import type { NodeId } from '../model/network.ts';
import { type BrokerBackend, discard, type Inbox, openBackend } from './backend.ts';

/** Erases the jobs of these nodes, active ones included, and nothing else on the broker. */
export function dropJobs(settings: BrokerSettings, nodes: readonly NodeId[]): Promise<void> {
  return withInboxes(settings, nodes, async (inbox) => {
    await inbox.drain();
    for (const job of await inbox.getActive()) await discard(job);
  }).catch(notWiped);
}

/** Erases the BullMQ queues of a network that has ended. If this is interrupted, a queue may stay paused for good. */
export function wipeBroker(settings: BrokerSettings, nodes: readonly NodeId[]): Promise<void> {
  return withInboxes(settings, nodes, (inbox) => inbox.obliterate({ force: true })).catch(notWiped);
}

function notWiped(error: Error): never {
  throw new Unavailable(`The broker could not be wiped (${error.message}).`, { cause: error });
}

/** Calls `visit` with each node's BullMQ queue, over a connection that is opened just for this. */
export async function withInboxes(
  settings: BrokerSettings,
  nodes: readonly NodeId[],
  visit: (inbox: Inbox) => Promise<unknown>,
): Promise<void> {
  let backend!: BrokerBackend;
  try {
    await new Promise<void>((connected, failed) => {
      backend = openBackend(settings, { connected, failed });
    });
    for (const node of nodes) {
      const inbox = backend.inbox(node);
      await visit(inbox).finally(() => inbox.close());
    }
  } finally {
    backend.close();
  }
}

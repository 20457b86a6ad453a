import type { NodeId } from '../../model/network.ts';
import type { BrokerSettings } from '../node-process.ts';
import { Unavailable } from '../unavailable.ts';
import { type Backend, type Inbox, openBackend } from './backend.ts';

/** Erases the jobs of these nodes, active ones included, and nothing else on the broker. */
export async function wipeBroker(settings: BrokerSettings, nodes: readonly NodeId[]): Promise<void> {
  try {
    await withInboxes(settings, nodes, (inbox) => inbox.obliterate({ force: true }));
  } catch (error) {
    throw new Unavailable(`The broker could not be wiped (${(error as Error).message}).`, { cause: error });
  }
}

/** Visits the inboxes of these nodes from outside, over a connection of its own. */
export async function withInboxes(
  settings: BrokerSettings,
  nodes: readonly NodeId[],
  visit: (inbox: Inbox) => Promise<unknown>,
): Promise<void> {
  let backend!: Backend;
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

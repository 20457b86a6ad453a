import type { NodeId } from '../../model/network.ts';
import type { BrokerSettings } from '../node-process.ts';
import { Unavailable } from '../unavailable.ts';
import { type Backend, openBackend } from './backend.ts';

/** Erases the jobs of these nodes, active ones included, and nothing else on the broker. */
export async function wipeBroker(settings: BrokerSettings, nodes: readonly NodeId[]): Promise<void> {
  let backend!: Backend;
  try {
    await new Promise<void>((connected, failed) => {
      backend = openBackend(settings, { connected, failed });
    });
    for (const node of nodes) {
      const inbox = backend.inbox(node);
      await inbox.obliterate({ force: true }).finally(() => inbox.close());
    }
  } catch (error) {
    throw new Unavailable(`The broker could not be wiped (${(error as Error).message}).`, { cause: error });
  } finally {
    backend.close();
  }
}

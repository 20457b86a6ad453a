import { viewOfCommit } from '../../events/views.ts';
import { factsOf } from '../../events/wording.ts';
import type { Network } from '../../model/network.ts';
import { carriesMessages } from '../../model/packets.ts';
import type { Commit } from '../consequences.ts';

/** What a transaction wrote, a few words for each thing. Empty if it wrote nothing worth telling. */
export function describeCommit(network: Network, { node, task, before, changes }: Commit): string[] {
  const event = viewOfCommit(network, node, before, changes);
  if (event) return factsOf(event);
  return task.type === 'packet' && carriesMessages(task.packet) ? ['applies nothing'] : [];
}

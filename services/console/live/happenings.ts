import type { NetworkHappening } from '../../../shared/api/live.ts';
import { type Network, queueName } from '../../../shared/model/network.ts';
import type { NetworkEvent } from '../../../shared/runtime/network-control.ts';

/** Undefined for a commit: the page sees what that changed by comparing two pictures. */
export function happeningOf(event: NetworkEvent, network: Network): NetworkHappening | undefined {
  const { node } = event;
  switch (event.type) {
    case 'sent':
    case 'misdelivered': {
      const { peer, first, last } = event.range;
      return { type: 'how' in event ? event.how : 'sent', queue: queueName(network, node, peer), first, last };
    }
    case 'received': {
      const { peer, first, last } = event.range;
      return { type: 'delivered', queue: queueName(network, peer, node), first, last };
    }
    case 'crashed':
      return { type: 'crashed', node, point: event.point };
    case 'died':
    case 'ready':
      return { type: event.type, node };
    default:
      return undefined;
  }
}

/** Keeps all that befell a node, and the latest of each kind on each queue. */
export function sampleOf(happenings: readonly NetworkHappening[]): NetworkHappening[] {
  const keyed = happenings.map(
    (happening, index) => ['queue' in happening ? `${happening.type} ${happening.queue}` : index, happening] as const,
  );
  return [...new Map(keyed).values()];
}

import { senderTo } from '../../../shared/model/node.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';

/** Resends only when the receiver complains. If the last range is lost, nobody does. */
export default {
  *probe(node, peer) {
    if (senderTo(node, peer).state === 'probing') yield* productionHandlers.probe(node, peer);
  },
} satisfies Partial<Handlers>;

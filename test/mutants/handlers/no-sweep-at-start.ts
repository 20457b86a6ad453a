import { schedule } from '../../../shared/model/effects.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';

/** Releases money from A4 only right after the commit that put it there. */
export default {
  *recover(node) {
    if (node.id !== node.network.clearing) return yield* productionHandlers.recover(node);
    for (const peer of node.senders.keys()) yield* schedule({ type: 'probe', peer });
  },
} satisfies Partial<Handlers>;

import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';

/** Never goes back: what the broker has taken is as good as delivered. */
export default {
  answered: (node, answer) => productionHandlers.answered(node, { ...answer, resend: false }),
} satisfies Partial<Handlers>;

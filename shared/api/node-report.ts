import { z } from 'zod';
import { reachable } from './state.ts';
import { atmMode } from './withdrawals.ts';

/** The answer to a node's `GET /v1/node`: what only its process knows. Queue counters are read from its database. */
export const nodeReport = z.object({
  id: z.string(),
  pid: z.number(),
  database: reachable,
  broker: reachable,
  mode: atmMode.optional(),
  rssBytes: z.number(),
  senders: z.array(
    z.object({
      peer: z.string(),
      state: z.enum(['probing', 'streaming']),
      sent: z.number(),
      rangesInFlight: z.number().meta({ description: 'Sent, and covered by no answer yet' }),
      silentMs: z.number(),
      resent: z.number().meta({ description: 'Messages sent more than once since this process started' }),
    }),
  ),
});

export type NodeReport = z.infer<typeof nodeReport>;

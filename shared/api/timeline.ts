import { z } from 'zod';
import { money } from './fields.ts';
import { transferView } from './transfers.ts';

const queuePosition = z.object({ queue: z.string(), seq: z.number(), kind: z.string() });

/** One local transaction. */
const timelineStep = z.object({
  node: z.string(),
  at: z.string().meta({ description: "By the clock of that node's database" }),
  action: z.enum(['accepted', 'debited', 'credited', 'refused', 'confirmed', 'released', 'bounced', 'refunded']),
  description: z.string(),
  postings: z.array(z.object({ account: z.string(), amount: money })),
  processed: queuePosition.nullable().meta({ description: 'The message that caused it' }),
  enqueued: z.array(queuePosition),
});

export const timelineView = z.object({
  transfer: transferView,
  steps: z.array(timelineStep),
  waiting: z
    .array(z.object({ ...queuePosition.shape, node: z.string() }))
    .meta({ description: 'Its messages that are not known to be processed yet' }),
  unreachable: z.array(z.string()).meta({ description: 'Nodes whose database did not answer' }),
});

export type QueuePosition = z.infer<typeof queuePosition>;
export type TimelineStep = z.infer<typeof timelineStep>;
export type TimelineView = z.infer<typeof timelineView>;

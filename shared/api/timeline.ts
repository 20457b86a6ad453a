import { z } from 'zod';
import { money } from './fields.ts';
import { transferView } from './transfers.ts';
import { withdrawalView } from './withdrawals.ts';

const queuePosition = z.object({ queue: z.string(), seq: z.number(), kind: z.string() });

/** One step in the history of a transfer or withdrawal: a database transaction at one node. */
const timelineStep = z.object({
  node: z.string(),
  at: z.string().meta({ description: "By the clock of that node's database" }),
  action: z.enum([
    ...['accepted', 'debited', 'credited', 'refused', 'confirmed', 'released', 'bounced', 'refunded'],
    ...['asked', 'forwarded', 'approved', 'declined', 'dispensed', 'posted', 'reversed'],
    ...['processed', 'enqueued', 'recorded'],
  ] as const),
  description: z.string(),
  postings: z
    .array(z.object({ account: z.string(), amount: money }))
    .meta({ description: 'The entries that it wrote' }),
  processed: queuePosition.nullable().meta({ description: 'The message that caused it' }),
  alsoProcessed: z.array(queuePosition).optional().meta({ description: 'Further ones, if it took several' }),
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

export const withdrawalTimelineView = z.object({
  withdrawal: withdrawalView.extend({ atm: z.string(), status: z.enum(['asking', 'dispensed', 'declined']) }),
  ...timelineView.omit({ transfer: true }).shape,
});

export type QueuePosition = z.infer<typeof queuePosition>;
export type TimelineStep = z.infer<typeof timelineStep>;
export type TimelineView = z.infer<typeof timelineView>;
export type WithdrawalTimelineView = z.infer<typeof withdrawalTimelineView>;

import { z } from 'zod';
import { crashPoints } from '../model/crash-points.ts';
import { atmMode } from './withdrawals.ts';

export const reachable = z.object({
  up: z.boolean(),
  trouble: z.string().optional().meta({ description: 'What the server says, while it answers but refuses to work' }),
});

export const nodeState = z.object({
  id: z.string(),
  up: z.boolean().meta({ description: 'Running, ready and not paused' }),
  pid: z.number().nullable(),
  url: z.string(),
  kind: z.enum(['clearing', 'bank', 'atm']),
  state: z.enum(['starting', 'running', 'paused', 'stopped', 'unreachable']),
  restarts: z.number(),
  cut: z.boolean().meta({ description: 'Cut off from the broker by a fault' }),
  crashAt: z.array(z.enum(crashPoints)).meta({ description: 'The crash points that are armed' }),
  database: reachable.meta({ description: "While it is down, this node's counts are the last known" }),
  broker: reachable.meta({ description: 'Whether this node reaches the broker' }),
  mode: atmMode.optional().meta({ description: 'Of an ATM that is up' }),
  rssBytes: z.number().nullable(),
});

export const queueState = z.object({
  name: z.string(),
  from: z.string(),
  to: z.string(),
  head: z.number().meta({ description: 'Messages that the sender has enqueued' }),
  nq: z.number().meta({ description: 'Messages that the receiver has processed' }),
  skipped: z.number().meta({ description: 'Redelivered messages that NQ already covered' }),
  halted: z.union([z.literal(false), z.string()]).meta({ description: 'False, or the reason and the next step' }),
  backlog: z.number(),
  backlogAgeMs: z.number().meta({ description: 'How long the oldest unprocessed message has waited' }),
  stalledMs: z.number().meta({ description: 'How long there has been a backlog without NQ moving' }),
  receipt: z
    .number()
    .nullable()
    .meta({ description: "How many messages the receiver's receipts cover. Null for a queue to the clearing bank" }),
  sender: z.enum(['probing', 'streaming', 'halted']).nullable().meta({ description: 'Null while its node is down' }),
  resent: z.number().meta({ description: 'Messages sent more than once since the sender last started' }),
  misdeliveries: z.object({ drop: z.number(), duplicate: z.number(), delay: z.number() }),
});

export const stateView = z.object({
  nodes: z.array(nodeState),
  broker: reachable,
  queues: z.array(queueState),
  remedies: z
    .array(z.object({ problem: z.string(), command: z.string() }))
    .optional()
    .meta({ description: 'Under Compose: each container that does not answer, with the command that brings it back' }),
  idle: z.boolean().meta({ description: 'Every database was read, every queue is drained and nothing waits in A4' }),
});

export const healthView = z.object({
  ok: z.boolean(),
  problems: z.array(z.string()),
});

export type NodeState = z.infer<typeof nodeState>;
export type QueueState = z.infer<typeof queueState>;
export type StateView = z.infer<typeof stateView>;
export type HealthView = z.infer<typeof healthView>;

import * as z from 'zod/mini';
import { traceFormat } from '../../../shared/sim/trace.ts';

// The part of a trace that a replay draws. A file comes from anywhere, so none of it is taken on trust.

const money = z.string().check(z.regex(/^-?\d{1,40}\.\d\d$/));
const [text, flag, number] = [z.string(), z.boolean(), z.number()];
const ends = { from: text, to: text };

const snapshot = z.object({
  nodes: z.array(z.object({ id: text, up: flag, cut: flag, mode: z.optional(z.enum(['normal', 'partition'])) })),
  accounts: z.array(z.object({ id: text, bank: text, balance: money, overdraft: flag, closed: flag, internal: flag })),
  queues: z.array(
    z.object({
      name: text,
      ...ends,
      head: number,
      nq: number,
      skipped: number,
      halted: z.union([text, z.literal(false)]),
    }),
  ),
  packets: z.array(z.object({ queue: text, first: number, last: number })),
  totals: z.object({ balances: money, unprocessed: money, opening: money }),
});

export const traceSchema = z.object({
  format: z.literal(traceFormat),
  violation: z.nullable(z.object({ message: text })),
  damage: z.array(text),
  nodes: z.array(z.object({ id: text, role: z.enum(['clearing', 'bank', 'atm']) })),
  start: snapshot,
  steps: z.array(z.object({ kind: text, text, violates: z.optional(z.literal(true)), state: snapshot })),
});

export type ReplayedTrace = z.infer<typeof traceSchema>;

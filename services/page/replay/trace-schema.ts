import * as z from 'zod/mini';
import { misdeliveryTypes } from '../../../shared/model/faults.ts';
import { type Trace, type TraceStep, traceFormat } from '../../../shared/report/trace.ts';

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
  packets: z.array(z.object({ queue: text, ...ends, first: number, last: number })),
  totals: z.object({ balances: money, unprocessed: money, opening: money }),
});

const span = { queue: text, first: number, last: number };
const filledSpan = z.object({
  ...span,
  messages: z.array(z.object({ seq: number, kind: text, amount: z.nullable(money), text })),
});

const markedEvent = z.union([
  z.object({
    type: z.literal('committed'),
    skipped: z.array(z.object({ queue: text, nq: number })),
    entries: z.array(z.object({ account: text, amount: money })),
    applied: z.array(z.object(span)),
    enqueued: z.array(filledSpan),
    unlisted: number,
  }),
  z.object({ type: z.enum(['sent', 'received']), range: filledSpan }),
  z.object({ type: z.literal('misdelivered'), how: z.enum(misdeliveryTypes), range: z.object(span) }),
  z.object({ type: z.enum(['died', 'ready']), node: text }),
]);

const step = z.object({
  kind: text,
  text,
  violates: z.optional(z.literal(true)),
  state: snapshot,
  // The traces of 0.3.0 have none. They play with nothing pointed out.
  events: z.optional(z.array(markedEvent)) as z.ZodMiniType<TraceStep['events']>,
});

export const traceSchema = z.object({
  format: z.literal(traceFormat),
  violation: z.nullable(z.object({ message: text })),
  damage: z.array(text),
  nodes: z.array(z.object({ id: text, role: z.enum(['clearing', 'bank', 'atm']) })),
  start: snapshot,
  steps: z.array(step),
});

export type ReplayedStep = Pick<TraceStep, 'text' | 'violates' | 'state' | 'events'> & { readonly kind: string };

export type ReplayedTrace = Pick<Trace, 'damage' | 'nodes' | 'start'> & {
  readonly violation: { readonly message: string } | null;
  readonly steps: readonly ReplayedStep[];
};

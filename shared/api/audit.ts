import { z } from 'zod';
import { money } from './fields.ts';
import type { Problem } from './problem.ts';

const violation = z.object({
  kind: z.string(),
  message: z.string().meta({ description: 'A sentence that holds all of the other fields' }),
  node: z.string().optional(),
  queue: z.string().optional(),
  account: z.string().optional(),
  transfer: z.string().optional(),
  withdrawal: z.string().optional().meta({ description: 'As `ATM/key`' }),
  amount: money.optional(),
});

const verdictView = z.object({
  ok: z.boolean(),
  violations: z.array(violation),
  truncated: z.boolean().meta({ description: 'There are more violations than are listed' }),
  balances: money.meta({ description: 'All balances, of internal accounts too' }),
  unprocessed: money.meta({ description: 'The signed value of unprocessed messages' }),
  openingTotal: money.meta({ description: 'Equals balances + unprocessed' }),
});

export const auditView = verdictView.extend({
  inFlight: money.meta({ description: 'The amount of unfinished transfers' }),
  unfinishedTransfers: z.number(),
  checked: z.object({ transfers: z.number(), entries: z.number(), messages: z.number(), accounts: z.number() }),
});

export type VerdictView = z.infer<typeof verdictView>;
export type AuditView = z.infer<typeof auditView>;

export interface AuditProgress {
  readonly done: number;
  readonly total: number;
}

/** A line of `GET /v1/audit/stream`. The last one holds the report, or why there is none. */
export type AuditStreamLine = { progress: AuditProgress } | { report: AuditView } | { error: Problem };

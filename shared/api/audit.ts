import { z } from 'zod';
import { money } from './fields.ts';
import type { Problem } from './problem.ts';

export const auditView = z.looseObject({
  ok: z.boolean(),
  violations: z.array(z.looseObject({ kind: z.string(), message: z.string() })),
  openingTotal: money,
  inFlight: money.meta({ description: 'The amount of unfinished transfers' }),
});

export type AuditView = z.infer<typeof auditView>;

export interface AuditProgress {
  readonly done: number;
  readonly total: number;
}

/** A line of `GET /v1/audit/stream`. The last one holds the report, or why there is none. */
export type AuditStreamLine = { progress: AuditProgress } | { report: AuditView } | { error: Problem };

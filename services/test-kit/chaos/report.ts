import type { AuditView } from '../../../shared/api/audit.ts';
import type { ClientBooks } from './client-books.ts';
import type { ChaosKind } from './kinds.ts';

export interface Spread {
  readonly count: number;
  readonly medianMs: number;
  readonly p95Ms: number;
  readonly maxMs: number;
}

export interface ChaosProgress {
  readonly phase: 'faults' | 'settling' | 'auditing';
  readonly elapsedMs: number;
  /** From 0 to 1: how far the run is towards the last of its goals. */
  readonly share: number;
  readonly transfers: number;
  readonly faults: number;
  readonly kills: number;
}

export interface ChaosReport {
  readonly ok: boolean;
  readonly seed: number;
  readonly wallMs: number;
  /** What the clients and their books found wrong. The auditor's findings are in `audit`. */
  readonly problems: readonly string[];
  readonly transfers: ClientBooks['transfers'];
  readonly withdrawals: ClientBooks['withdrawals'];
  /** Requests that were sent again with their key, because no answer came. */
  readonly retries: number;
  readonly faults: Partial<Record<ChaosKind, number>>;
  /** Node processes that died, by `kill`, `stop` or `crash-at`. */
  readonly kills: number;
  /** Redelivered messages that an NQ already covered. */
  readonly skipped: number;
  /** From the end of a fault until every node is up and every queue has caught up. */
  readonly recovery: Partial<Record<ChaosKind | 'mixed', Spread>>;
  readonly peakMegabytesByQuarter: Record<string, number[]>;
  readonly audit: AuditView;
}

export function spreadOf(durationsMs: readonly number[]): Spread {
  const sorted = durationsMs.toSorted((a, b) => a - b);
  const at = (share: number): number => Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? 0);
  return { count: sorted.length, medianMs: at(0.5), p95Ms: at(0.95), maxMs: at(1) };
}

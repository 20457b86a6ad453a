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
  /** The run's progress from 0 to 1, measured by whichever goal (time, transfers or kills) is furthest off. */
  readonly share: number;
  readonly transfers: number;
  readonly faults: number;
  readonly kills: number;
}

export interface ChaosReport {
  readonly ok: boolean;
  readonly seed: number;
  readonly wallMs: number;
  /** What the clients found wrong, such as unexpected balances. The auditor's findings are in `audit`. */
  readonly problems: readonly string[];
  readonly transfers: ClientBooks['transfers'];
  readonly withdrawals: ClientBooks['withdrawals'];
  /** Requests that were sent again with the same idempotency key, after a 503 or no answer. */
  readonly retries: number;
  readonly faults: Partial<Record<ChaosKind, number>>;
  /** Node processes that died, by `kill`, `stop` or `crash-at`. */
  readonly kills: number;
  /** Messages that arrived again after they had been processed, and so were skipped. */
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

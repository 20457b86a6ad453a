import type { AuditView, VerdictView } from '../../shared/api/audit.ts';
import { type AuditReport, type AuditVerdict, fullAudit } from '../../shared/audit/full-audit.ts';
import { LiveAudit, type LiveReport } from '../../shared/audit/live-audit.ts';
import { carryOut, type Progress } from '../../shared/audit/reading.ts';
import type { Sources } from '../../shared/audit/source.ts';
import { steadyNowMs } from '../../shared/client/steady-now.ts';
import { formatCents } from '../../shared/model/money.ts';
import type { Network, NodeId } from '../../shared/model/network.ts';
import { PostgresAuditSource } from '../../shared/postgres/audit-source.ts';
import type { Database } from '../../shared/postgres/database.ts';

export interface Databases {
  read<Result>(node: NodeId, work: (database: Database) => Promise<Result>): Promise<Result>;
}

export interface AuditRequest {
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  /** An audit can be shared by several callers, and stops once all of them have aborted. */
  readonly signal?: AbortSignal | undefined;
}

export interface LiveAuditView extends VerdictView {
  /** When this round of the audit began, as given by `steadyNowMs`. */
  readonly asOfMs: number;
  readonly transfers: number;
  /**
   * How many transfers have not had their entries checked one by one. They are still included in the total of money,
   * and a full audit checks them.
   */
  readonly unchecked: number;
  /** True if so many rows were new that the last round checked only some of them. */
  readonly sampled: boolean;
}

/** The live audit runs in rounds, and pauses between them so that it takes about this share of the time. */
const liveShare = 0.05;
/**
 * The most audit time that can be saved up while the network is quiet, so that one slow round does not cause a long
 * pause.
 */
const liveBurstMs = 400;
/**
 * The longest pause between two rounds. A round may have been slow only because it waited for a frozen node's database.
 */
const maxLivePauseMs = 5_000;

/** Runs audits on the nodes' databases, and limits how often, so that audits do not slow the nodes down. */
export class Auditor {
  readonly #network: Network;
  readonly #sources: Sources;
  readonly #live: LiveAudit;
  #lastFull: Promise<unknown> = Promise.resolve();
  #nextFull: { readonly requests: AuditRequest[]; readonly report: Promise<AuditView> } | undefined;
  #liveRound: Promise<LiveAuditView> | undefined;
  #liveDueAtMs = Number.NEGATIVE_INFINITY;
  #liveRunning = false;
  #lastLiveTransfers: number | undefined;
  #catchingUp = false;

  constructor(network: Network, databases: Databases) {
    this.#network = network;
    this.#sources = (node) => new PostgresAuditSource((work) => databases.read(node, work));
    this.#live = new LiveAudit(network);
  }

  /** Audits everything committed before the call. One audit runs at a time, and callers meanwhile share the next. */
  full(request: AuditRequest = {}): Promise<AuditView> {
    if (!this.#nextFull) {
      const requests: AuditRequest[] = [];
      const report = this.#lastFull.then(() => {
        this.#nextFull = undefined;
        return this.#runFull(requests);
      });
      this.#nextFull = { requests, report };
      this.#lastFull = report.catch(() => {});
    }
    this.#nextFull.requests.push(request);
    return this.#nextFull.report;
  }

  /** Audits what is new. It is cheap to call often: until the next round is due, it returns the last round's result. */
  live(): Promise<LiveAuditView> {
    const due = !this.#liveRunning && steadyNowMs() >= this.#liveDueAtMs;
    if (due || !this.#liveRound) this.#liveRound = this.#runLive();
    return this.#liveRound;
  }

  async #runFull(requests: readonly AuditRequest[]): Promise<AuditView> {
    const onProgress = (progress: Progress): void => {
      for (const request of requests) request.onProgress?.(progress);
    };
    const throwIfAborted = (): void => {
      if (requests.every(({ signal }) => signal?.aborted)) requests[0]?.signal?.throwIfAborted();
    };
    const report = await carryOut(fullAudit(this.#network), this.#sources, { onProgress, signal: { throwIfAborted } });
    this.#live.adopt(report);
    return toAuditView(report);
  }

  /**
   * Under load the live rounds skip transfers, which only a full audit can check. This starts one as soon as the
   * network is idle.
   */
  #catchUpIfAtRest({ ok, transfers, checkedTransfers }: LiveReport): void {
    const atRest = transfers === this.#lastLiveTransfers;
    this.#lastLiveTransfers = transfers;
    if (!atRest || !ok || checkedTransfers >= transfers || this.#catchingUp) return;
    this.#catchingUp = true;
    // If the audit cannot be completed, the transfers stay unchecked and a later round tries again.
    this.full()
      .catch(() => {})
      .finally(() => {
        this.#catchingUp = false;
      });
  }

  async #runLive(): Promise<LiveAuditView> {
    const startMs = steadyNowMs();
    this.#liveRunning = true;
    try {
      const report = await carryOut(this.#live.round(), this.#sources);
      const earliestMs = Math.max(this.#liveDueAtMs, startMs - liveBurstMs / liveShare);
      const endMs = steadyNowMs();
      this.#liveDueAtMs = Math.min(earliestMs + (endMs - startMs) / liveShare, endMs + maxLivePauseMs);
      this.#catchUpIfAtRest(report);
      const { transfers, checkedTransfers, sampled } = report;
      const unchecked = Math.max(0, transfers - checkedTransfers);
      return { ...toVerdictView(report), asOfMs: startMs, transfers, unchecked, sampled };
    } finally {
      this.#liveRunning = false;
    }
  }
}

function toVerdictView({ ok, violations, truncated, balances, unprocessed, openingTotal }: AuditVerdict): VerdictView {
  return {
    ok,
    violations: violations.map(({ amount, ...rest }) =>
      amount === undefined ? rest : { ...rest, amount: formatCents(amount) },
    ),
    truncated,
    balances: formatCents(balances),
    unprocessed: formatCents(unprocessed),
    openingTotal: formatCents(openingTotal),
  };
}

function toAuditView(report: AuditReport): AuditView {
  const { inFlight, unfinishedTransfers, checked } = report;
  return { ...toVerdictView(report), inFlight: formatCents(inFlight), unfinishedTransfers, checked };
}

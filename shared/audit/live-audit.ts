import { type AccountId, type Network, nodesOf } from '../model/network.ts';
import { Valuation } from './conservation.ts';
import { checkDivergence } from './divergence.ts';
import { type AuditViolation, Findings } from './findings.ts';
import { type AuditReport, type AuditVerdict, auditThrough, verdictOf } from './full-audit.ts';
import { type Reading, read } from './reading.ts';
import { accountIdsOf, type Period, review, rowsOf } from './review.ts';
import { Sample, takeSample } from './sample.ts';
import type { NodeTotals } from './source.ts';

export interface LiveReport extends AuditVerdict {
  readonly transfers: number;
  /** How many of the transfers had their ledger entries checked. The check of total money covers all of them. */
  readonly checkedTransfers: number;
  /** Too much happened since the last round, so this one checked the entries of only a part. */
  readonly sampled: boolean;
}

/**
 * Audits a running network in rounds. Each round checks the total money and looks for lost commits, and then checks
 * only the rows written since the last round.
 */
export class LiveAudit {
  readonly #network: Network;
  readonly #maxRows: number;
  #last: Sample | undefined;
  #valuation: Valuation | undefined;
  #accountsAtClearing = new Set<AccountId>();
  #checkedTransfers = 0;
  /** The position of the last transfer that a round skipped because it had too much to read. */
  #gapThrough = 0;
  #adopted: AuditReport | undefined;
  /** Violations found in earlier rounds. They are remembered because old rows are not read again. */
  #inHistory: AuditViolation[] = [];

  /** `maxRows` bounds the history that one round reads. */
  constructor(network: Network, maxRows = 20_000) {
    this.#network = network;
    this.#maxRows = maxRows;
  }

  /** Has the next round include a full audit's findings and coverage. Safe to call while a round is running. */
  adopt(report: AuditReport): void {
    this.#adopted = report;
  }

  /** Runs one round. Rounds must not overlap. If one fails, the next covers the rows that it missed. */
  *round(): Reading<LiveReport> {
    const findings = new Findings();
    const sample = yield* this.#sample(findings);
    const valuation = new Valuation(sample, this.#valuation);
    yield valuation.reads;
    const equation = valuation.check(findings);
    this.#valuation = valuation;

    // If something looks wrong and the history is short, a full audit is run. It can name the account behind a wrong
    // total, and it notices a repair.
    const suspicious = findings.list().length > 0 || this.#inHistory.length > 0;
    if ((suspicious || !this.#last) && this.#isSmall(sample)) return yield* this.#fullRound();

    let period = { start: this.#last ?? new Sample(this.#network), end: sample };
    const sampled = rowsOf(period) > this.#maxRows;
    if (sampled) period = { start: sample, end: yield* this.#sample(new Findings()) };
    // A round may read up to five times its usual limit, or else a very large transaction would never be checked.
    const reviewed = rowsOf(period) <= 5 * this.#maxRows;
    if (reviewed) yield* this.#review(period);
    if (sampled) this.#gapThrough = this.#coverage(reviewed ? period.start : period.end).transfers;
    this.#last = period.end;
    this.#takeOverAdopted(period.end);

    for (const violation of this.#inHistory) findings.add(violation);
    return { ...verdictOf(equation, findings), ...this.#coverage(period.end), sampled };
  }

  *#sample(findings: Findings): Reading<Sample> {
    return yield* checkDivergence(yield* takeSample(this.#network, false), findings);
  }

  *#fullRound(): Reading<LiveReport> {
    const sample = yield* takeSample(this.#network, true);
    const { inFlight, unfinishedTransfers, checked, ...verdict } = yield* auditThrough(sample);
    this.#last = sample;
    this.#checkedTransfers = checked.transfers;
    this.#adopted = undefined;
    this.#inHistory = verdict.violations.filter(isInHistory);
    return { ...verdict, ...this.#coverage(sample), sampled: false };
  }

  *#review(period: Period): Reading {
    if (rowsOf(period) === 0) return;
    const { clearing: node } = this.#network;
    // Accounts are never removed, so the same count means the same accounts.
    if (period.end.of(node).accountCount > this.#accountsAtClearing.size) {
      const take = (snapshot: NodeTotals): void => {
        this.#accountsAtClearing = accountIdsOf(snapshot);
      };
      yield [read({ node, rows: 0, fetch: (source) => source.snapshot(true), take })];
    }
    const findings = new Findings();
    for (const violation of this.#inHistory) findings.add(violation);
    yield* review(period, this.#accountsAtClearing, findings);
    this.#inHistory = findings.list();
    this.#checkedTransfers += Math.max(0, period.end.of(node).transferCount - period.start.of(node).transferCount);
  }

  #takeOverAdopted(sample: Sample): void {
    if (!this.#adopted) return;
    const { checked, violations } = this.#adopted;
    this.#adopted = undefined;
    if (checked.transfers >= this.#gapThrough) this.#checkedTransfers = this.#coverage(sample).transfers;
    const known = new Set(this.#inHistory.map(({ message }) => message));
    this.#inHistory.push(...violations.filter((violation) => isInHistory(violation) && !known.has(violation.message)));
  }

  #isSmall(sample: Sample): boolean {
    const accounts = nodesOf(this.#network).reduce((sum, node) => sum + sample.of(node).accountCount, 0);
    return accounts + rowsOf({ start: new Sample(this.#network), end: sample }) <= 5 * this.#maxRows;
  }

  #coverage(sample: Sample): Pick<LiveReport, 'transfers' | 'checkedTransfers'> {
    return { transfers: sample.of(this.#network.clearing).transferCount, checkedTransfers: this.#checkedTransfers };
  }
}

/** Every round checks the total money and looks for lost commits afresh, so those findings are not remembered. */
function isInHistory({ kind }: AuditViolation): boolean {
  return kind !== 'conservation' && kind !== 'diverged';
}

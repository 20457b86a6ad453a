import type { Cents } from '../model/money.ts';
import { type Network, nodesOf } from '../model/network.ts';
import { type Equation, Valuation } from './conservation.ts';
import { checkDivergence } from './divergence.ts';
import { type AuditViolation, Findings } from './findings.ts';
import type { Reading } from './reading.ts';
import { accountIdsOf, review } from './review.ts';
import { Sample, takeSample } from './sample.ts';
import { Unfinished } from './unfinished.ts';

export interface AuditVerdict extends Equation {
  readonly ok: boolean;
  readonly violations: readonly AuditViolation[];
  /** There are more violations than are listed. */
  readonly truncated: boolean;
}

export interface AuditReport extends AuditVerdict {
  /** The total amount of the transfers that are still pending. */
  readonly inFlight: Cents;
  readonly unfinishedTransfers: number;
  readonly checked: {
    readonly transfers: number;
    readonly entries: number;
    readonly messages: number;
    readonly accounts: number;
  };
}

export function verdictOf(equation: Equation, findings: Findings): AuditVerdict {
  const violations = findings.list();
  return { ok: violations.length === 0, violations, truncated: findings.truncated, ...equation };
}

/** Checks the whole history up to now, even while the network runs. Pass the result to `carryOut` to run it. */
export function* fullAudit(network: Network): Reading<AuditReport> {
  return yield* auditThrough(yield* takeSample(network, true));
}

export function* auditThrough(taken: Sample): Reading<AuditReport> {
  const { network } = taken;
  const findings = new Findings();
  const sample = yield* checkDivergence(taken, findings);
  const valuation = new Valuation(sample);
  const unfinished = new Unfinished(sample);
  const reads = [...valuation.reads, ...unfinished.reads];
  const clearing = sample.of(network.clearing);
  yield* review({ start: new Sample(network), end: sample }, accountIdsOf(clearing), findings, reads);

  const snapshots = nodesOf(network).map((node) => sample.of(node));
  return {
    ...verdictOf(valuation.check(findings), findings),
    inFlight: unfinished.amount,
    unfinishedTransfers: unfinished.count,
    checked: {
      transfers: clearing.transferCount,
      entries: snapshots.reduce((sum, { entryCount }) => sum + entryCount, 0),
      messages: sample.queues.reduce((sum, { head }) => sum + head, 0),
      accounts: snapshots.reduce((sum, { accountCount }) => sum + accountCount, 0),
    },
  };
}

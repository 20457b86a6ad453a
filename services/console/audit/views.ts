import type { AuditView, VerdictView } from '../../../shared/api/audit.ts';
import type { AuditReport, Verdict } from '../../../shared/audit/full-audit.ts';
import { formatCents } from '../../../shared/model/money.ts';

export function toVerdictView({
  ok,
  violations,
  truncated,
  balances,
  unprocessed,
  openingTotal,
}: Verdict): VerdictView {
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

export function toAuditView(report: AuditReport): AuditView {
  const { inFlight, unfinishedTransfers, checked } = report;
  return { ...toVerdictView(report), inFlight: formatCents(inFlight), unfinishedTransfers, checked };
}

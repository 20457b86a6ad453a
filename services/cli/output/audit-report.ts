import type { AuditView } from '../../../shared/api/audit.ts';
import { colour, plural, terminalSafe } from './text.ts';

export function describeAudit(report: AuditView): string {
  const { ok, violations, truncated, checked, balances, unprocessed, openingTotal, inFlight } = report;
  const counts = [
    plural(checked.transfers, 'transfer'),
    plural(checked.entries, 'entry', 'entries'),
    plural(checked.messages, 'message'),
    plural(checked.accounts, 'account'),
  ];
  return [
    ok
      ? colour.green('Audit ok: the books balance.')
      : colour.red(`Audit failed: ${truncated ? 'more than ' : ''}${plural(violations.length, 'violation')}.`),
    ...violations.map(({ message }) => `  ${terminalSafe(message)}`),
    `Checked ${counts.join(', ')}.`,
    `Balances ${balances}, unprocessed messages ${unprocessed}, opening total ${openingTotal}. In flight ${inFlight}.`,
  ].join('\n');
}

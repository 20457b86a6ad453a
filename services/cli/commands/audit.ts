import type { Command } from 'commander';
import type { AuditView } from '../../../shared/api/audit.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { failUnless } from '../exit-status.ts';
import { printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { colour, plural, terminalSafe } from '../output/text.ts';

export function registerAudit(program: Command): void {
  clientCommand(program, 'audit')
    .description('check that no money was lost, made or moved twice')
    .action(async (options: ConnectOptions) => {
      const progress = new ProgressLine();
      const report = await connect(options)
        .audit({ onProgress: ({ done, total }) => progress.update(`Auditing ${progressBar(done, total)}`) })
        .finally(() => progress.clear());
      printResult(options, report, describeAudit);
      failUnless(report.ok);
    });
}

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

import type { Command } from 'commander';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { failUnless } from '../exit-status.ts';
import { describeAudit } from '../output/audit-report.ts';
import { printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';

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

import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { UsageError } from '../../../shared/model/errors.ts';
import { failUnless } from '../exit-status.ts';
import { dataOption, type JsonOptions, jsonOption } from '../options.ts';
import { printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';

interface ResetOptions extends JsonOptions {
  readonly data: string;
  readonly yes?: boolean;
}

export function registerReset(program: Command): void {
  program
    .command('reset')
    .description('erase the stored data, so that the next start begins afresh')
    .addOption(dataOption())
    .option('-y, --yes', 'do not ask first')
    .addOption(jsonOption())
    .addHelpText('after', '\nDatabases on your own PostgreSQL are left alone.')
    .action(async (options: ResetOptions) => {
      const { eraseData } = await import('../../supervisor/data-directory.ts');
      const directory = resolve(options.data);
      const shown = terminalSafe(directory);
      const question = `Erase every account and transfer stored in ${shown}? [y/N] `;
      const outcome = await eraseData(directory, async () => options.yes || (await confirm(question)));
      const sentences = {
        erased: `Erased the data in ${shown}.`,
        kept: 'Nothing was erased.',
        none: `There is no queuebank data in ${shown}.`,
      };
      printResult(options, { directory, erased: outcome === 'erased' }, () => sentences[outcome]);
      failUnless(outcome !== 'kept');
    });
}

async function confirm(question: string): Promise<boolean> {
  process.stderr.write(question);
  const lines = createInterface({ input: process.stdin, terminal: false });
  for await (const line of lines) {
    process.stdin.destroy();
    return /^y(es)?$/i.test(line.trim());
  }
  process.stderr.write('\n');
  throw new UsageError('No answer came, so nothing was erased. Pass --yes to erase without asking.');
}

import type { Command } from 'commander';
import { type JsonOptions, jsonOption } from '../options.ts';
import { printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';

export function registerSite(program: Command): void {
  program
    .command('site')
    .description('write the page as static files, which run the simulator and the labs in a browser')
    .argument('<dir>', 'a new or empty folder, or one that holds an earlier site')
    .option('--no-hints', "leave the hints out of the labs' handouts")
    .addOption(jsonOption())
    .addHelpText('after', '\nPut the folder on any static host, under any path. It loads nothing from other hosts.')
    .action(async (dir: string, options: JsonOptions & { hints: boolean }) => {
      const { writeSite } = await import('../../console/live/static-site.ts');
      const { hintsAsset } = await import('../../labs/class/student-package.ts');
      const site = await writeSite(dir, (asset) => options.hints || !hintsAsset.test(asset));
      printResult(options, site, ({ directory, files }) =>
        [
          `Wrote ${files.length} files to ${terminalSafe(directory)}.`,
          'Put the folder on any static host. Browsers do not run it from a file:// address.',
        ].join('\n'),
      );
    });
}

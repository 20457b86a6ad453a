import type { Command } from 'commander';
import { UsageError } from '../../../shared/model/errors.ts';
import { type LabId, labs } from '../../labs/labs.ts';
import { type JsonOptions, jsonOption } from '../options.ts';
import { printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';

function labNamed(word: string): LabId {
  const lab = labs.find(({ id }, index) => [id, String(index + 1)].includes(word.trim()));
  if (lab) return lab.id;
  throw new UsageError(`"${word}" is none of labs 1 to ${labs.length}, which run in a browser. Write: --labs 1,2,3`);
}

export function registerSite(program: Command): void {
  program
    .command('site')
    .description('write the page as static files, which run the simulator and the labs in a browser')
    .argument('<dir>', 'a new or empty folder, or one that holds an earlier site')
    .option('--labs <list>', 'publish only these labs, by number or ID, such as 1,2,3')
    .option('--no-hints', "leave out the handouts' hints, and lab 4's starter, which answers lab 3")
    .addOption(jsonOption())
    .addHelpText('after', '\nPut the folder on any static host, under any path. It loads nothing from other hosts.')
    .action(async (dir: string, options: JsonOptions & { hints: boolean; labs?: string }) => {
      const { writeSite } = await import('../../console/live/static-site.ts');
      const { hints } = options;
      const chosen = options.labs?.split(',').map(labNamed) ?? labs.map(({ id }) => id);
      // The build makes two files for each lab: `hints-*.json` with its hints, and `lab-*.json` without them.
      const site = await writeSite(dir, (asset) => {
        const [, kind, rest] = /^(hints|lab)-(.*)\.json$/.exec(asset) ?? [];
        return !rest || (chosen.some((id) => rest.startsWith(`${id}-`)) && (hints || kind === 'lab'));
      });
      printResult(options, { ...site, labs: chosen, hints }, ({ directory, files }) =>
        [
          `Wrote ${files.length} files to ${terminalSafe(directory)}.`,
          `Labs, ${hints ? 'with' : 'without'} hints: ${chosen.join(', ')}.`,
          ...(hints ? [] : ["The site's picture and chapters still show how the finished protocol works."]),
          'Put the folder on any static host. Browsers do not run it from a file:// address.',
        ].join('\n'),
      );
    });
}

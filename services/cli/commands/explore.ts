import { Argument, type Command } from 'commander';
import { defaultMaxStates } from '../../../shared/sim/explorer/bounds.ts';
import { type PresetName, presets } from '../../../shared/sim/explorer/presets.ts';
import { wholeNumber } from '../options.ts';
import { addTraceOptions } from '../simulation/options.ts';
import type { ExploreOptions } from '../simulation/run-explore.ts';

const bound = wholeNumber(0, 1_000);

export function registerExplore(program: Command): void {
  const list = Object.entries(presets).map(([name, { about }]) => `  ${name.padEnd(10)} ${about}`);
  const command = program
    .command('explore')
    .description('try every interleaving of a small scenario, within stated bounds')
    .addArgument(new Argument('[preset]', 'the scenario').choices(Object.keys(presets)).default('direct'))
    .option('--transfers <n>', "how many transfers or withdrawals, repeating the preset's own", wholeNumber(1, 20))
    .option('--crashes <n>', 'crashes and restarts in one run', bound)
    .option('--misdeliveries <n>', 'packets lost, repeated or overtaken, or wipes of the broker', bound)
    .option('--database-faults <n>', 'failed transactions, and commits with an unknown outcome', bound)
    .option('--early-timers <n>', 'timers that fire while packets are on their way', bound)
    .option('--preemptions <n>', 'handlers suspended half way', bound)
    .option('--faults <n>', 'all of these together', bound)
    .option(
      '--max-states <n>',
      'stop after this many; a million take about 1 GB',
      wholeNumber(1, 16_000_000),
      defaultMaxStates,
    )
    .addHelpText('after', `\nA bound that is not given is the preset's. The presets:\n${list.join('\n')}`);
  addTraceOptions(command).action(async (preset: PresetName, options: ExploreOptions) => {
    await (await import('../simulation/run-explore.ts')).runExplore(preset, options);
  });
}

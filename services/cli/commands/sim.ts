import { availableParallelism } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { UsageError } from '../../../shared/model/errors.ts';
import { allFaultKinds, type FaultKind } from '../../../shared/sim/random-faults.ts';
import { defaultTransfers } from '../../../shared/sim/workload.ts';
import { wholeNumber } from '../options.ts';
import { addTraceOptions } from '../simulation/options.ts';
import type { SimOptions } from '../simulation/run-sim.ts';

/** The simulator keeps every database in memory, and each transfer takes a few kilobytes there. */
const maxTransfers = 200_000;
const maxRuns = 1_000_000_000;
const maxSeed = Number.MAX_SAFE_INTEGER - maxRuns;

export function registerSim(program: Command): void {
  const command = program
    .command('sim')
    .description('simulate the whole network under random faults, with no servers')
    .option('--seed <n>', 'decides the whole run; with --runs, the first of them', wholeNumber(0, maxSeed), 1)
    .option('--runs <n>', 'how many seeds to try', wholeNumber(1, maxRuns), 1)
    .option('--transfers <n>', 'transfers in each run', wholeNumber(0, maxTransfers), defaultTransfers)
    .addOption(
      new Option('--faults <kinds>', `"none", or some of ${allFaultKinds.join(', ')}`)
        .argParser(parseFaults)
        .default(allFaultKinds, 'all'),
    )
    .option('--config <file>', 'a network file, in place of the built-in network')
    .option('--jobs <n>', 'cores to use', wholeNumber(1, 256), availableParallelism())
    .option('--trace', "write the first seed's trace and diagrams even if it passes")
    .addOption(
      new Option('--replay <file>', 'repeat the run in a trace file').conflicts([
        'seed',
        'runs',
        'transfers',
        'faults',
        'config',
        'trace',
      ]),
    )
    .addOption(new Option('--lab <path>', "with --replay: the lab's folder or .ts file to run").conflicts('handlers'));
  addTraceOptions(command).action(async (options: SimOptions & { lab?: string }) => {
    if (options.lab !== undefined && options.replay === undefined)
      throw new UsageError('--lab goes with --replay FILE.');
    if (options.replay === undefined) await (await import('../simulation/run-sim.ts')).runSim(options);
    else await (await import('../simulation/run-replay.ts')).runReplay(options.replay, options);
  });
}

function parseFaults(typed: string): FaultKind[] {
  if (typed === 'none') return [];
  return typed.split(',').map((word) => {
    const kind = allFaultKinds.find((known) => known === word.trim());
    if (kind) return kind;
    throw new InvalidArgumentError(`It must be "none", or some of ${allFaultKinds.join(', ')}, with commas between.`);
  });
}

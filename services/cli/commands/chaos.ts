import { randomInt } from 'node:crypto';
import type { Command } from 'commander';
import { UsageError } from '../../../shared/model/errors.ts';
import { type ChaosKind, chaosKinds, killingChaosKinds, serverChaosKinds } from '../../test-kit/chaos/kinds.ts';
import { failUnless } from '../exit-status.ts';
import { handlersOption, type JsonOptions, jsonOption, seconds, someOf, wholeNumber } from '../options.ts';
import { describeReport, progressShownOn } from '../output/chaos-report.ts';
import { printNote, printResult } from '../output/print.ts';
import { ProgressLine } from '../output/progress.ts';
import { onThrowawayNetwork, serversOption, type ThrowawayOptions } from '../throwaway-network.ts';

interface ChaosOptions extends JsonOptions, ThrowawayOptions {
  readonly seed?: number;
  readonly seconds?: number;
  readonly transfers?: number;
  readonly kills?: number;
  readonly rate: number;
  readonly faults?: ChaosKind[];
}

const defaultSeconds = 30;
const maxRate = 50_000;

export function registerChaos(program: Command): void {
  program
    .command('chaos')
    .description('put a throw-away network under load and random real faults, then check the books')
    .option('--seed <n>', 'fixes the requests and the schedule of faults (default: random)', wholeNumber())
    .option(
      '--seconds <n>',
      `go on for at least this long (default: ${defaultSeconds}, if no other goal is set)`,
      seconds,
    )
    .option('--transfers <n>', 'go on until this many transfers are accepted', wholeNumber())
    .option('--kills <n>', 'go on until this many processes have been killed', wholeNumber())
    .option('--rate <n>', 'batched transfers a second, beside the single ones', wholeNumber(0, maxRate), 500)
    .option(
      '--faults <kinds>',
      `none, or some of ${chaosKinds.join(',')} (default: all that can run)`,
      someOf(chaosKinds),
    )
    .addOption(serversOption())
    .addOption(handlersOption())
    .addOption(jsonOption())
    .action(async (options: ChaosOptions) => {
      const { seed = randomInt(1_000_000), transfers = 0, kills = 0, rate } = options;
      const goals = { seconds: options.seconds ?? (transfers + kills > 0 ? 0 : defaultSeconds), transfers, kills };
      const kinds = chooseKinds(options);
      const { chaosNetworkOptions, runChaos } = await import('../../test-kit/chaos/run-chaos.ts');
      if (!options.json)
        printNote(`Chaos with seed ${seed}, ${options.servers ? 'on PostgreSQL and Redis' : 'embedded'}.`);
      const line = new ProgressLine();
      const report = await onThrowawayNetwork(options, chaosNetworkOptions(kinds), (network) =>
        runChaos(network, { seed, goals, rate, kinds, onProgress: progressShownOn(line, options) }),
      ).finally(() => line.clear());
      printResult(options, report, describeReport);
      failUnless(report.ok);
    });
}

function chooseKinds({ faults, servers, kills }: ChaosOptions): ChaosKind[] {
  const obstacleTo = (kind: ChaosKind): string | undefined =>
    serverChaosKinds.includes(kind) && !servers ? `The fault ${kind} needs --servers.` : undefined;
  const kinds = faults ?? chaosKinds.filter((kind) => !obstacleTo(kind));
  const obstacle = kinds.map(obstacleTo).find(Boolean);
  if (obstacle) throw new UsageError(obstacle);
  if (kills && !kinds.some((kind) => killingChaosKinds.includes(kind))) {
    throw new UsageError(`--kills needs one of these among the faults: ${killingChaosKinds.join(', ')}.`);
  }
  return kinds;
}

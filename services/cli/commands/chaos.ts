import { randomInt } from 'node:crypto';
import { type Command, InvalidArgumentError } from 'commander';
import { Refusal } from '../../../shared/model/refusal.ts';
import { type FaultKind, faultKinds, killingFaultKinds, serverFaultKinds } from '../../testing/chaos/kinds.ts';
import type { ChaosProgress, ChaosReport } from '../../testing/chaos/report.ts';
import { failUnless } from '../exit-status.ts';
import { handlersOption, type JsonOptions, jsonOption, seconds, wholeNumber } from '../options.ts';
import { printNote, printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { table } from '../output/table.ts';
import { colour, formatCount, formatDuration, plural, terminalSafe } from '../output/text.ts';
import { onThrowawayNetwork, serversOption, type ThrowawayOptions } from '../throwaway-network.ts';
import { describeAudit } from './audit.ts';

interface ChaosOptions extends JsonOptions, ThrowawayOptions {
  readonly seed?: number;
  readonly seconds?: number;
  readonly transfers?: number;
  readonly kills?: number;
  readonly rate: number;
  readonly faults?: FaultKind[];
}

const defaultSeconds = 30;
const maxRate = 50_000;
const problemsShown = 20;
/** Where no terminal shows the progress line, it is printed this often. */
const logProgressEveryMs = 10_000;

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
    .option('--faults <kinds>', `none, or some of ${faultKinds.join(',')} (default: all that can run)`, parseKinds)
    .addOption(serversOption())
    .addOption(handlersOption())
    .addOption(jsonOption())
    .action(async (options: ChaosOptions) => {
      const { seed = randomInt(1_000_000), transfers = 0, kills = 0, rate } = options;
      const goals = { seconds: options.seconds ?? (transfers + kills > 0 ? 0 : defaultSeconds), transfers, kills };
      const kinds = chooseKinds(options);
      const { chaosNetworkOptions, runChaos } = await import('../../testing/chaos/run-chaos.ts');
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

function parseKinds(typed: string): FaultKind[] {
  const kinds = typed === 'none' ? [] : (typed.split(',').map((kind) => kind.trim()) as FaultKind[]);
  if (kinds.every((kind) => faultKinds.includes(kind))) return [...new Set(kinds)];
  throw new InvalidArgumentError(`It must be none, or a list with commas of ${faultKinds.join(', ')}.`);
}

function chooseKinds({ faults, servers, kills }: ChaosOptions): FaultKind[] {
  const obstacleTo = (kind: FaultKind): string | undefined =>
    serverFaultKinds.includes(kind) && !servers ? `The fault ${kind} needs --servers.` : undefined;
  const kinds = faults ?? faultKinds.filter((kind) => !obstacleTo(kind));
  const obstacle = kinds.map(obstacleTo).find(Boolean);
  if (obstacle) throw new Refusal(obstacle);
  if (kills && !kinds.some((kind) => killingFaultKinds.includes(kind))) {
    throw new Refusal(`--kills needs one of these among the faults: ${killingFaultKinds.join(', ')}.`);
  }
  return kinds;
}

function progressShownOn(line: ProgressLine, { json }: JsonOptions): (progress: ChaosProgress) => void {
  let loggedAtMs = -logProgressEveryMs;
  return ({ phase, elapsedMs, share, transfers, faults, kills }) => {
    const counts = [
      formatDuration(elapsedMs),
      plural(transfers, 'transfer'),
      plural(faults, 'fault'),
      plural(kills, 'kill'),
    ];
    const text = `${phase === 'faults' ? progressBar(share, 1) : phase}  ${counts.join(', ')}`;
    if (process.stderr.isTTY) line.update(text);
    else if (!json && elapsedMs - loggedAtMs >= logProgressEveryMs) {
      loggedAtMs = elapsedMs;
      printNote(text);
    }
  };
}

function describeReport(report: ChaosReport): string {
  const { transfers, withdrawals, faults, recovery, problems } = report;
  const counted = (counts: Record<string, number>, ...names: string[]): string =>
    names.map((name) => `${formatCount(counts[name] ?? 0)} ${name}`).join(', ');
  const faultRows = [...faultKinds, 'mixed' as const].flatMap((kind) => {
    const [count, spread] = [kind === 'mixed' ? undefined : faults[kind], recovery[kind]];
    const times = spread ? [spread.count, formatDuration(spread.medianMs), formatDuration(spread.maxMs)] : [];
    return count || spread ? [[kind, count ?? '', ...times]] : [];
  });
  const books =
    problems.length === 0
      ? [colour.green("The clients' books agree with the banks on every account.")]
      : [
          colour.red(`The clients found ${plural(problems.length, 'problem')}.`),
          ...problems.slice(0, problemsShown).map(terminalSafe),
        ];
  return [
    [
      `${plural(transfers.total, 'transfer')} in ${formatDuration(report.wallMs)}: ${counted(transfers, 'settled', 'refused', 'returned')} (${counted(transfers, 'direct', 'holding', 'local')}).`,
      `${plural(withdrawals.total, 'withdrawal')}: ${counted(withdrawals, 'dispensed', 'declined')} (${formatCount(withdrawals.inPartitionMode)} in partition mode).`,
      `${plural(report.kills, 'kill')}, ${plural(report.retries, 'retried request')}, ${plural(report.skipped, 'skipped redelivery', 'skipped redeliveries')}.`,
    ].join('\n'),
    table(['Fault', 'Count', 'Timed', 'Median recovery', 'Longest'], faultRows),
    table(
      ['Peak MB by quarter', '1', '2', '3', '4'],
      Object.entries(report.peakMegabytesByQuarter).map(([name, peaks]) => [name, ...peaks]),
    ),
    `${books.join('\n  ')}\n${describeAudit(report.audit)}`,
    report.ok ? colour.green('Nothing was lost or doubled.') : colour.red(`Failed with --seed ${report.seed}.`),
  ].join('\n\n');
}

import { chaosKinds } from '../../test-kit/chaos/kinds.ts';
import type { ChaosProgress, ChaosReport } from '../../test-kit/chaos/report.ts';
import type { JsonOptions } from '../options.ts';
import { describeAudit } from './audit-report.ts';
import { printNote } from './print.ts';
import { type ProgressLine, progressBar } from './progress.ts';
import { table } from './table.ts';
import { colour, formatCount, formatDuration, plural, terminalSafe } from './text.ts';

const problemsShown = 20;
/** How often to print the progress when the output is not a terminal, so that no line can be redrawn. */
const logProgressEveryMs = 10_000;

export function progressShownOn(line: ProgressLine, { json }: JsonOptions): (progress: ChaosProgress) => void {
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

export function describeReport(report: ChaosReport): string {
  const { transfers, withdrawals, faults, recovery, problems } = report;
  const counted = (counts: Record<string, number>, ...names: string[]): string =>
    names.map((name) => `${formatCount(counts[name] ?? 0)} ${name}`).join(', ');
  const faultRows = [...chaosKinds, 'mixed' as const].flatMap((kind) => {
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

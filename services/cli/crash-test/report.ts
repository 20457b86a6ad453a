import { paragraphs } from '../../../shared/report/diagrams/text.ts';
import type { CrashTestResult } from '../../crash-test/crash-test.ts';
import type { CrashFailure } from '../../crash-test/report/failure.ts';
import { failureLines } from '../../crash-test/report/failure.ts';
import { colour, formatDuration, plural, terminalSafe } from '../output/text.ts';

export interface ReportedFailure extends Omit<CrashFailure, 'diagram'> {
  readonly replay: string;
  /** The path of a page. */
  readonly diagram: string | null;
}

type CrashTestReport = Omit<CrashTestResult, 'failures'> & { readonly failures: readonly ReportedFailure[] };

export function describeCrashTest(report: CrashTestReport): string {
  const { ok, failures, tried, compared, leftOut, notes, skipped, blocked } = report;
  const facts = [
    ...labelled(
      'Tried',
      Object.entries(tried).map(([fault, count]) => `${fault} ${count}`),
    ),
    ...labelled('Compared', compared),
    ...labelled('Left out', leftOut),
    ...blocked.flatMap(({ message }) => labelled('Blocked', [message])),
    ...notes.flatMap((note) => labelled('Note', [note])),
    // After a failure, it is no news that the search stopped.
    ...(ok ? skipped : []).flatMap(({ fault, reason }) => labelled('Not tried', [`${fault}: ${reason}`])),
  ];
  return [...failures.map(describeFailure), [...facts, lastLine(report)].join('\n')].join('\n\n');
}

function lastLine({ verdict, blocked, complete, runs, steps, skipped, durationMs }: CrashTestReport): string {
  const effort = `${plural(runs, 'run')} of ${plural(steps, 'step')}, in ${formatDuration(durationMs)}`;
  const untried = [...new Set(skipped.map(({ fault }) => fault))].join(', ');
  if (verdict === 'undecided') {
    const addresses = terminalSafe(blocked.map(({ address }) => address).join(', '));
    return colour.yellow(`Undecided: what happens at ${addresses} was not seen. ${plural(runs, 'run')}.`);
  }
  if (verdict === 'failed')
    return `Failed: ${effort}.${complete ? '' : ` Incomplete: not all of ${untried} was tried.`}`;
  if (!complete)
    return colour.yellow(`Nothing failed in ${effort}, but the test is incomplete: not all of ${untried} was tried.`);
  return colour.bold(colour.green(`Passed: no work was lost or done twice. ${effort}.`));
}

function describeFailure(failure: ReportedFailure): string {
  const { faultSteps, cure, replay, diagram } = failure;
  const [headline = [], steps = [], ...evidence] = failureLines(failure).map((lines) => lines.map(terminalSafe));
  return paragraphs([
    headline.map((line) => colour.bold(colour.red(line))),
    steps.map((line, index) => (faultSteps.includes(index) ? colour.yellow(line) : line)),
    ...evidence,
    [...labelled('Cure', [cure]), ...labelled('Replay', [replay]), ...labelled('Diagram', diagram ? [diagram] : [])],
  ]);
}

function labelled(label: string, items: readonly string[]): string[] {
  return items.length > 0 ? [terminalSafe(`${`${label}:`.padEnd(11)}${items.join(', ')}`)] : [];
}

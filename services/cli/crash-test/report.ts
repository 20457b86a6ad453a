import { paragraphs } from '../../../shared/report/diagrams/text.ts';
import type { CrashTestResult } from '../../crash-test/crash-test.ts';
import { crashFaults } from '../../crash-test/definition/definition.ts';
import type { CrashFailure } from '../../crash-test/report/failure.ts';
import { failureLines } from '../../crash-test/report/failure.ts';
import { colour, formatDuration, plural, terminalSafe } from '../output/text.ts';

export interface ReportedFailure extends Omit<CrashFailure, 'diagram'> {
  readonly replay: string;
  /** The path of an HTML page with a diagram of the failure, or null if that page could not be written. */
  readonly diagram: string | null;
}

export interface CrashTestReport extends Omit<CrashTestResult, 'failures' | 'accepted'> {
  readonly failures: readonly ReportedFailure[];
  readonly accepted: readonly Pick<CrashFailure, 'id' | 'message' | 'run'>[];
}

export function describeCrashTest(report: CrashTestReport): string {
  const { verdict, failures, tried, compared, leftOut, notes, open, blocked, accepted, noLongerFailing } = report;
  const facts = [
    ...labelled(
      'Tried',
      crashFaults.flatMap((fault) => (tried[fault] ? `${fault} ${tried[fault]}` : [])),
    ),
    ...labelled('Compared', compared),
    ...labelled('Left out', leftOut),
    ...accepted.flatMap(({ id, message }) => labelled('Accepted', [`${id}  ${message}`])),
    ...noLongerFailing.flatMap((id) => labelled('Note', [`'${id}' no longer fails. Take it out of accept.`])),
    ...notes.flatMap((note) => labelled('Note', [note])),
    // List the addresses that the sandbox blocked, since the worker may have failed only for lack of one of them.
    ...(verdict === 'failed' ? blocked : []).flatMap(({ reason }) => labelled('Blocked', [reason])),
  ];
  const questions = open.map(({ reason, decide }) => [
    ...labelled('Open', [reason]),
    ...labelled('To decide', [decide]),
  ]);
  return paragraphs([
    ...failures.map((failure) => [describeFailure(failure)]),
    ...questions,
    [...facts, lastLine(report)],
  ]);
}

function lastLine({ verdict, accepted, repeated, runs, steps, durationMs }: CrashTestReport): string {
  const effort = `${plural(runs, 'run')} of ${plural(steps, 'step')}, in ${formatDuration(durationMs)}`;
  if (verdict === 'undecided') return colour.yellow(`Undecided: no run failed, but something is open. ${effort}.`);
  if (verdict === 'failed') return `Failed: ${effort}.`;
  const butRepeats = repeated.length > 0 ? `, but for the repeated calls to ${repeated.join(', ')} that you allow` : '';
  const claim =
    accepted.length > 0
      ? `nothing failed but ${plural(accepted.length, 'accepted failure')}`
      : 'no work was lost or done twice';
  return colour.bold(colour.green(terminalSafe(`Passed: ${claim}${butRepeats}. ${effort}.`)));
}

function describeFailure(failure: ReportedFailure): string {
  const { faultSteps, cure, replay, diagram, run, id } = failure;
  const [headline = [], steps = [], ...evidence] = failureLines(failure).map((lines) => lines.map(terminalSafe));
  return paragraphs([
    headline.map((line) => colour.bold(colour.red(line))),
    steps.map((line, index) => (faultSteps.includes(index) ? colour.yellow(line) : line)),
    ...evidence,
    [
      ...labelled('Cure', [cure]),
      ...labelled('Replay', [replay]),
      ...labelled('Id', [run && id]),
      ...labelled('Diagram', [diagram ?? '']),
    ],
  ]);
}

function labelled(label: string, items: readonly string[]): string[] {
  return items.some(Boolean) ? [terminalSafe(`${`${label}:`.padEnd(11)}${items.join(', ')}`)] : [];
}

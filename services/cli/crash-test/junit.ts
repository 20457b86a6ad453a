import { escapeMarkup } from '../../../shared/report/diagrams/svg.ts';
import { paragraphs } from '../../../shared/report/diagrams/text.ts';
import { failureLines } from '../../crash-test/report/failure.ts';
import { terminalSafe } from '../output/text.ts';
import type { CrashTestReport } from './report.ts';

// A JUnit report has one test case for each kind of fault. What is undecided is an error, because a CI server shows a
// skipped case as green.

interface TestCase {
  readonly name: string;
  readonly outcome?: 'failure' | 'error' | 'skipped';
  readonly message?: string;
  readonly details?: string;
}

export function junitOfReport(file: string, report: CrashTestReport): string {
  const { tried, failures, skipped, open, accepted, noLongerFailing, durationMs } = report;
  const faults = new Set([...Object.keys(tried), ...[...failures, ...skipped].map(({ fault }) => fault)]);
  const ofFaults = [...faults].map((name): TestCase => {
    const failure = failures.find(({ fault }) => fault === name);
    if (failure) {
      const details = paragraphs([
        ...failureLines(failure),
        [failure.cure, failure.replay, `Id: ${failure.id}`].filter(Boolean),
      ]);
      return { name, outcome: 'failure', message: failure.message, details };
    }
    const untried = skipped.find(({ fault }) => fault === name);
    return untried ? { name, outcome: 'skipped', message: untried.reason } : { name };
  });
  return suiteOf(file, durationMs, [
    ...ofFaults,
    ...open.map(
      ({ reason, decide }, index): TestCase => ({
        name: `undecided ${index + 1}`,
        outcome: 'error',
        message: reason,
        details: decide,
      }),
    ),
    ...accepted.map(({ id, message }): TestCase => ({ name: `accepted ${id}`, outcome: 'skipped', message })),
    ...noLongerFailing.map((id): TestCase => ({ name: `accepted ${id} no longer fails` })),
  ]);
}

export function junitOfError(file: string, message: string, output: readonly string[]): string {
  return suiteOf(file, 0, [{ name: 'start', outcome: 'error', message, details: output.join('\n') }]);
}

function suiteOf(file: string, durationMs: number, cases: readonly TestCase[]): string {
  // XML cannot hold control characters, even as references.
  const text = (raw: string): string =>
    escapeMarkup(
      raw
        .split('\n')
        .map(terminalSafe)
        .join('\n')
        .replace(/[\ufffe\uffff]/g, ''),
    );
  const count = (wanted: TestCase['outcome']): number => cases.filter(({ outcome }) => outcome === wanted).length;
  const lines = cases.map(({ name, outcome, message = '', details = '' }) => {
    const result = outcome ? `<${outcome} message="${text(message)}">${text(details)}</${outcome}>` : '';
    return `    <testcase classname="${text(file)}" name="${text(name)}">${result}</testcase>`;
  });
  const counts = `tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}"`;
  const suite = `  <testsuite name="${text(file)}" ${counts} time="${durationMs / 1_000}">`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites>',
    suite,
    ...lines,
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}

import { firstFailure, fullMarks, type Results, type TestResult } from '../../labs/results.ts';
import { colour, terminalSafe } from '../output/text.ts';

/** The failures first, so that the scores are what stays on the screen. The check `shown` has been told already. */
export function describeGrade(title: string, results: Results, shown?: number): string {
  if (results.output) return describeSummary(title, results);
  const { tests } = results;
  // One mistake often fails several checks by the same run, which is told once.
  const failures = tests.flatMap((test, index) => {
    if (test.status !== 'failed' || test.gated || index === shown) return [];
    const first = tests.findIndex(({ output }) => output === test.output);
    const output = first < index ? `The run shown for check ${first + 1} fails this one too.` : test.output;
    return describeFailure(index, { ...test, output });
  });
  return [...failures, describeSummary(title, results)].join('\n\n');
}

export function describeFailure(index: number, { name, output }: TestResult): string {
  return `${colour.red(colour.bold(`${index + 1}. ${name}`))}\n\n${safeLines(output)}`;
}

export function describeSummary(title: string, results: Results): string {
  if (results.output) return `${safeLines(results.output)}\n\n${describeScores(title, results)}`;
  const logged = firstFailure(results) ? undefined : results.tests[0]?.logged;
  const log = logged ? [safeLines(['As the first check began:', ...logged].join('\n  | '))] : [];
  return [...log, describeScores(title, results), ...whereToStart(results)].join('\n\n');
}

function describeScores(title: string, results: Results): string {
  const lines = results.tests.map((test, index) => {
    const mark = { passed: colour.green('pass'), failed: colour.red('FAIL'), 'not-graded': colour.yellow('skip') }[
      test.gated ? 'not-graded' : test.status
    ];
    return `  ${mark}  ${`${test.score}/${test.max_score}`.padStart(5)}  ${index + 1}. ${test.name}`;
  });
  const skipped = results.tests.filter(({ status, gated }) => gated || status === 'not-graded');
  const reasons = new Set(
    skipped.map(({ output, gated }) => `  ${gated ? '' : 'Not graded: '}${terminalSafe(output)}`),
  );
  return [colour.bold(`${title}: ${results.score}/${fullMarks(results)}`), ...lines, ...reasons].join('\n');
}

/** Repeats the headline of the first failure, because its full text has probably scrolled off the screen. */
function whereToStart(results: Results): string[] {
  const index = results.tests.findIndex((test) => test.status === 'failed');
  return index < 0 ? [] : [`Start with check ${index + 1}. ${terminalSafe(firstFailure(results))}`];
}

function safeLines(text: string): string {
  return text.split('\n').map(terminalSafe).join('\n');
}

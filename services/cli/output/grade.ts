import { fullMarks, notTried, type Results } from '../../labs/grading/results.ts';
import { colour, terminalSafe } from './text.ts';

/** The failures first, so that the scores are what stays on the screen. `brief` explains only one of them. */
export function describeGrade(title: string, results: Results, brief = false): string {
  const { score, output, tests } = results;
  const safe = (text: string): string => text.split('\n').map(terminalSafe).join('\n');
  const failures = tests.flatMap((test, index) =>
    test.status === 'failed' && test.output !== notTried
      ? [`${colour.red(colour.bold(`${index + 1}. ${test.name}`))}\n\n${safe(test.output)}`]
      : [],
  );
  const lines = tests.map((test, index) => {
    const mark = test.status === 'passed' ? colour.green('pass') : colour.red('FAIL');
    return `  ${mark}  ${`${test.score}/${test.max_score}`.padStart(5)}  ${index + 1}. ${test.name}`;
  });
  const gate = !output && tests[0]?.status === 'failed' ? ['  The other checks count once the first one passes.'] : [];
  const summary = [colour.bold(`${title}: ${score}/${fullMarks(results)}`), ...lines, ...gate].join('\n');
  return [...(output ? [safe(output)] : failures.slice(0, brief ? 1 : undefined)), summary].join('\n\n');
}

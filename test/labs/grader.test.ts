import { describe, expect, test } from 'vitest';
import { grade } from '../../services/labs/grading/grade.ts';
import { labs } from '../../services/labs/labs.ts';
import { graded, solution, starter } from './solutions.ts';
import { wrongSolutions } from './wrong-solutions.ts';

describe.each(labs)('$id', ({ id }) => {
  test.each(['reference', 'alternative'] as const)('the %s solution gets full marks', async (name) => {
    const { score, tests } = await graded(id, solution(id, name));
    expect(tests.filter(({ status }) => status === 'failed')).toEqual([]);
    expect(score).toBe(100);
  });

  test.each(wrongSolutions[id])('$name fails checks $fails', async ({ source, fails, because }) => {
    const { score, tests } = await graded(id, source);
    const failed = tests.filter(({ status }) => status === 'failed');
    expect(failed[0]?.output.split('\n\n')[0]).toMatch(because);
    const numbers = failed.map((test) => tests.indexOf(test) + 1);
    expect(numbers[0]).toBe(fails[0]);
    expect(numbers).toEqual(expect.arrayContaining([...fails]));
    expect(score).toBe(100 - failed.reduce((sum, test) => sum + test.max_score, 0));
  });
});

test('grading twice gives the same scores and the same traces', async () => {
  const submission = { labId: 'ordering', source: starter('ordering'), seeds: [77] } as const;
  const [first, second] = await Promise.all([grade(submission), grade(submission)]);
  expect(second.results.tests).toEqual(first.results.tests);
  expect(second.traces).toEqual(first.traces);
});

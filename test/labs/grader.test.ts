import { describe, expect, test, vi } from 'vitest';
import { grade } from '../../services/labs/grading/grade.ts';
import { type LabId, labs } from '../../services/labs/labs.ts';
import { solution, starter } from './solutions.ts';
import { wrongSolutions } from './wrong-solutions.ts';

async function resultsOf(labId: LabId, source: string, seeds: number[] = []) {
  return (await grade({ labId, source, seeds })).results;
}

// Each grading is a process of its own, so two can run at once.
vi.setConfig({ maxConcurrency: 2 });

describe.concurrent.each(labs)('$id', ({ id }) => {
  test.each(['reference', 'alternative'] as const)('the %s solution gets full marks', async (name) => {
    const { score, tests } = await resultsOf(id, solution(id, name));
    expect(tests.filter(({ status }) => status === 'failed')).toEqual([]);
    expect(score).toBe(100);
  });

  test.each(wrongSolutions[id])('$name fails checks $fails', async ({ source, fails, because }) => {
    const { score, tests } = await resultsOf(id, source);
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

test('a story says why an ATM decides alone, and does not end in receipts', async () => {
  const { traces } = await grade({ labId: 'atm', source: starter('atm'), seeds: [] });
  const steps = traces[4]?.steps ?? [];
  expect(steps[0]?.text).toBe('ATM1 has had no answer to its probes, and goes into partition mode.');
  expect(steps[0]?.state.nodes).toContainEqual(expect.objectContaining({ id: 'ATM1', mode: 'partition' }));
  expect(steps.at(-1)).toMatchObject({ violates: true, text: expect.stringMatching(/^ATM1 commits/) });
});

test('extra seeds are run beside the built-in ones', async () => {
  async function runsWith(seeds: number[]) {
    const { tests } = await resultsOf('outbox', solution('outbox'), seeds);
    return Number(/(\d+) simulated/.exec(tests[0]?.output ?? '')?.[1]);
  }
  expect((await runsWith([101, 202, 303])) - (await runsWith([]))).toBe(3);
});

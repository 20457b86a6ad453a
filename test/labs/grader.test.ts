import { describe, expect, test } from 'vitest';
import { labs } from '../../services/labs/labs.ts';
import { rubrics } from '../../services/labs/simulated/course/rubrics.ts';
import { installedEngine } from '../../services/labs/simulated/engine/installed-engine.ts';
import { StudentEngine } from '../../services/labs/simulated/engine/student-engine.ts';
import { grade } from '../../services/labs/simulated/grader/grade.ts';
import { Candidate } from '../../services/labs/simulated/grader/judge.ts';
import { edited, graded, solution, starter } from './solutions.ts';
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

test.each([
  ['idempotency', /^Bank C answers the caller: t1 accepted, as before/],
  ['outbox', /^Bank C commits: enqueues Q1 #2 \(debit/],
  ['apply-once', /^Bank A commits: A1 - 10.00 = 80.00/],
  ['ordering', /^Bank B commits: A2 \+ 10.00 = 110.00; NQ of Q2 = 2/],
  ['relay', /^The broker loses a job for Bank B/],
  ['holding', /^Bank C commits: records t1.*credit dave/],
  ['returns', /^Bank B commits: .*NQ of Q2 = 2/],
  ['atm', /^Bank A commits: .*NQ of Q1 = 1/],
])('the first failure of the starter of %s is short, and marks the step that went wrong', async (labId, culprit) => {
  const { tests, traces } = await graded(labId, starter(labId));
  const index = tests.findIndex(({ status }) => status === 'failed');
  const { steps } = traces[index];
  expect(steps.length).toBeLessThanOrEqual(12);
  expect(steps.filter(({ violates }) => violates).map(({ text }) => text)).toEqual([expect.stringMatching(culprit)]);
  expect(steps.filter(({ text }) => /(receives|hands) \S+ \S+ \(receipt/.test(text))).toEqual([]);
  const number = steps.findIndex(({ violates }) => violates) + 1;
  expect(tests[index].output).toMatch(new RegExp(`^ +${number}\\. .*<-- it goes wrong here$`, 'm'));
  expect(tests[index].output).toMatch(new RegExp(`^ +!${number} `, 'm'));
});

test('a story says why an ATM decides alone', async () => {
  const [first] = (await graded('atm', starter('atm'))).traces[1].steps;
  expect(first.text).toBe('ATM1 has had no answer to its probes, and goes into partition mode.');
  expect(first.state.nodes).toContainEqual(expect.objectContaining({ id: 'ATM1', mode: 'partition' }));
});

test('generated work is shrunk to what the mistake needs', async () => {
  const source = edited(
    solution('outbox'),
    'if (books.findTransfer',
    'if (request.amount > 2n ** 31n || books.findTransfer',
  );
  const { steps, start } = (await graded('outbox', source)).traces[4];
  expect(steps[0].text).toMatch(/^A caller asks Bank C to send \d{8,}\.\d\d from A2 to A1 \(t1\)/);
  expect(steps.filter(({ kind }) => kind === 'request')).toHaveLength(1);
  expect(start.accounts.filter(({ internal }) => !internal)).toHaveLength(2);
});

test('an extra seed brings other networks and amounts, which catch code that was fitted to the built-in ones', async () => {
  const seen = new Set();
  const { criteria } = rubrics.returns;
  const logging = edited(
    solution('returns'),
    'books.post(payment.from, -',
    'console.log(String(payment.amount));\nbooks.post(payment.from, -',
  );
  const sandbox = await StudentEngine.open(logging, installedEngine());
  const run = sandbox.run.bind(sandbox);
  sandbox.run = (...args) => {
    const report = run(...args);
    for (const line of report.printed) seen.add(line);
    return report;
  };
  const candidate = new Candidate('returns', sandbox);
  for (const index of criteria.keys()) candidate.search(index, []);

  const fitted = `${edited(solution('returns'), 'books.post(payment.from, -', 'if (known.has(payment.amount)) books.post(payment.from, -')}
    const known = new Set([${[...seen].map((amount) => `${amount}n`)}]);`;
  expect((await graded('returns', fitted)).score).toBe(100);
  expect((await graded('returns', fitted, [4242])).score).toBeLessThan(100);
});

test.each(labs)('the points of $id add up to 100', ({ id }) => {
  expect(rubrics[id].criteria.reduce((sum, { points }) => sum + points, 0)).toBe(100);
});

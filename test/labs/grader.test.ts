import { describe, expect, test } from 'vitest';
import { labs } from '../../services/labs/labs.ts';
import { rubrics } from '../../services/labs/simulated/course/rubrics.ts';
import { installedEngine } from '../../services/labs/simulated/engine/installed-engine.ts';
import { StudentEngine } from '../../services/labs/simulated/engine/student-engine.ts';
import { grade } from '../../services/labs/simulated/grader/grade.ts';
import { Candidate } from '../../services/labs/simulated/grader/judge.ts';
import { marks } from './marks.ts';
import { edited, graded, solution, starter } from './solutions.ts';
import { wrongSolutions } from './wrong-solutions.ts';

describe.each(labs)('$id', ({ id }) => {
  test.each(['reference', 'alternative'] as const)('the %s solution gets full marks', async (name) => {
    const { score, tests } = await graded(id, solution(id, name));
    expect(tests.filter(({ status }) => status === 'failed')).toEqual([]);
    expect(score).toBe(100);
  });

  test.each(wrongSolutions[id])('$name fails checks $fails', async ({ name, source, fails, because }) => {
    const { score, tests, traces } = await graded(id, source);
    const failed = tests.filter(({ status }) => status === 'failed');
    expect(failed[0]?.output.split('\n\n')[0]).toMatch(because);
    expect(failed.filter(({ gated }) => !gated).map((test) => tests.indexOf(test) + 1)).toEqual(fails);
    expect(score).toBe(100 - failed.reduce((sum, test) => sum + test.max_score, 0));

    for (const [index, { steps }] of Object.entries(traces)) {
      expect(steps.filter(({ violates }) => violates)).toMatchObject([{ line: tests[index].line ?? 'a line' }]);
    }
    const marked = traces[fails[0] - 1]?.steps.find(({ violates }) => violates);
    const [step, line] = marks[id][name];
    expect([marked?.text, source.split('\n')[marked?.line - 1]]).toEqual(
      step ? [expect.stringMatching(step), expect.stringContaining(line)] : [undefined, undefined],
    );
  });
});

test('grading twice gives the same scores and the same traces', async () => {
  const submission = { labId: 'ordering', source: starter('ordering'), seeds: [77] } as const;
  const [first, second] = await Promise.all([grade(submission), grade(submission)]);
  expect(second.results.tests).toEqual(first.results.tests);
  expect(second.traces).toEqual(first.traces);
});

test.each(labs)('the first failure of the starter of $id is short, and says what was expected', async ({ id }) => {
  const { tests, traces } = await graded(id, starter(id));
  const index = tests.findIndex(({ status }) => status === 'failed');
  const { steps } = traces[index];
  expect(steps.length).toBeLessThanOrEqual(14);
  expect(steps.filter(({ text }) => /(receives|hands) \S+ \S+ \(receipt/.test(text))).toEqual([]);
  const number = steps.findIndex(({ violates }) => violates) + 1;
  expect(tests[index].output).toMatch(new RegExp(`^ +${number}\\. .*line \\d+\\)  <-- it goes wrong here$`, 'm'));
  expect(tests[index].output).toMatch(new RegExp(`^ +!${number} `, 'm'));
  expect(tests[index].output).toMatch(/^Expected: /m);
});

test("a relay's trace shows its timers, probes and answers", async () => {
  const { tests } = await graded('relay', solution('relay', 'wrong-probe-once-then-wait'));
  expect(tests[1].output).toMatch(/sets the timer to 1000 ms.*your onTimer.*hands a probe.*your onAnswer\(0\)/s);
});

test('a trace goes on past a crash, to the retry that shows the loss', async () => {
  const { source } = wrongSolutions.outbox.find(({ name }) => name === 'commits, then publishes');
  expect((await graded('outbox', source)).tests[1].output).toMatch(/wrong here.*crashes.*again asks.*as before/s);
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

test.each(labs)('the points of $id add up to 100, and mending a check never costs more in the last', ({ id }) => {
  const worth = rubrics[id].criteria.slice(1).map(({ points }) => points);
  expect(worth.at(-1)).toBe(Math.min(...worth));
  expect(rubrics[id].criteria.reduce((sum, { points }) => sum + points, 0)).toBe(100);
});

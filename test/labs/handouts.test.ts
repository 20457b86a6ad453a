import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { labFile } from '../../services/labs/lab-files.ts';
import { labs, programLabs } from '../../services/labs/labs.ts';
import { rubrics } from '../../services/labs/simulated/course/rubrics.ts';
import { handoutFor, primerFor, starterOf } from '../../services/labs/simulated/lab-material.ts';
import { edited, firstLostMark, graded, starter } from './solutions.ts';

const blockOf = (text: string, language: string): string =>
  new RegExp(`^ *\`\`\`${language}\\n(.*?)\\n *\`\`\`$`, 'ms').exec(text)?.[1] ?? `no block of ${language}`;

test("the primer's trace is what lab 1's starter gets, and each of its steps is explained", async () => {
  const primer = primerFor('terminal');
  const trace = blockOf(primer, 'trace');
  const { tests } = await graded('idempotency', starter('idempotency'));
  const named = tests.find(({ name }) => name.startsWith('A retry after a crash'));
  expect(named?.output).toContain(trace);
  expect(primer.match(/(?<=^\| )\d+(?= \|)/gm)).toEqual(trace.match(/(?<=^ *)\d+(?=\. )/gm));
});

test("the primer's example runs, and is no answer", async () => {
  const example = blockOf(primerFor('terminal'), 'ts');
  const { output, score, tests } = await graded('idempotency', example);
  expect([output, score]).toEqual(['', 0]);
  expect(tests[0]?.output).toContain('recorded 1000');
});

test("lab 3's two experiments fail in opposite ways, as its handout says", async () => {
  const guard = blockOf(handoutFor('browser', 'apply-once'), 'ts').trim();
  const first = edited(
    starter('apply-once'),
    'transact }',
    'read, transact }',
    'if (applied.has(message.seq)) return;',
    guard,
  );
  const [post = '', setNq = ''] = first.match(/yield\* transact.*/g) ?? [];
  const second = edited(first, setNq, 'LAST', post, setNq, 'LAST', post);
  expect(await firstLostMark('apply-once', first)).toMatch(/twice/);
  const { tests } = await graded('apply-once', second);
  const headline = tests.find(({ status }) => status === 'failed')?.output.split('\n')[0];
  expect(headline).toMatch(/never|skipped/);
  expect(headline).not.toMatch(/twice/);
});

test('with no hints, no starter gets full marks in another lab of the same function', async () => {
  for (const [one, other] of [
    ['idempotency', 'outbox'],
    ['apply-once', 'ordering'],
  ] as const) {
    expect(await firstLostMark(one, starterOf(other, { hints: false }))).toBeDefined();
    expect(await firstLostMark(other, starterOf(one, { hints: false }))).toBeDefined();
  }
});

test.each(labs)('the handout of $id shows only the steps of its place, and names real checks', ({ id }) => {
  const [terminal, browser] = [handoutFor('terminal', id), handoutFor('browser', id)];
  expect(browser + primerFor('browser')).not.toMatch(/<!--|terminal|folder|queuebank (lab|up) |\.md\b/);
  expect(terminal + primerFor('terminal')).not.toMatch(/<!--|browser|\*\*(Grade|Results|Download)\*\*|#lab=/);
  expect(terminal).toContain('queuebank lab grade .');
  expect(browser).toContain('**Grade**');
  const named = [...(terminal + browser).matchAll(/the check "(.*?)"/g)].map(([, name]) => name);
  expect(named).not.toEqual([]);
  expect(rubrics[id].criteria.map(({ name }) => name)).toEqual(expect.arrayContaining(named));
});

test.each([
  ...labs.map(({ id }) => [id, handoutFor('browser', id)]),
  ...programLabs.map(({ id }) => [id, readFileSync(labFile(`sql/course/${id}/README.md`), 'utf8')]),
])('the handout of %s has the four steps, and a diagram that fits a narrow pane', (_id, handout) => {
  expect(handout).toMatch(/## Build it.*## Break it.*## Look at what happened.*## Mend it.*## Hints.*## Questions/s);
  const diagram = blockOf(handout, 'text');
  expect(diagram).toMatch(/[►▼]/);
  expect(diagram.split('\n').filter((line) => line.length > 61)).toEqual([]);
});

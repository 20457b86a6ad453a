import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { queuebank, scratchFolder, start } from './command-line.ts';
import { solution, starter } from './solutions.ts';

const onWindows = process.platform === 'win32';

function writeFiles(root: string, files: Record<string, string | Uint8Array>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

test.skipIf(onWindows)('a class is graded into a CSV in which no cell is a formula', async () => {
  const home = scratchFolder();
  writeFiles(join(home, 'class'), {
    'a-good/unzipped/solution.ts': solution('holding'),
    'a-good/unzipped/lab.json': '{"lab": "returns"}',
    'b-starter.ts': starter('holding'),
    'c-empty/notes.txt': '',
    'd-two/one/solution.ts': '',
    'd-two/two/solution.ts': 'another',
    '=1+1, "x"/solution.ts': 'export function (',
    'f-renamed/Solution (1).ts': solution('holding'),
    'f-renamed/types/holding.d.ts': '',
    'g-course/six/solution.ts': solution('holding'),
    'g-course/six/lab.json': '{"lab": "holding"}',
    'g-course/seven/solution.ts': solution('returns'),
    'g-course/seven/lab.json': '{"lab": "returns"}',
    '.DS_Store': '',
  });
  symlinkSync(join(home, 'class/a-good/unzipped/solution.ts'), join(home, 'class/e-link.ts'));

  expect(await queuebank(home, 'lab', 'grade-class', 'holding', 'class', '--seeds', '99')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Review c-empty: The submission has no file'),
  });
  const [headings, ...rows] = readFileSync(join(home, 'holding-grades.csv'), 'utf8').trim().split('\r\n');
  expect(headings).toMatch(/^"Submission","Score","Out of",.*"First failure","File","Review","Identical to"$/);
  expect(rows).toEqual([
    expect.stringMatching(/^"'=1\+1, ""x""",0,100,0,0,0,0,0,0,"solution.ts:1: Syntax error/),
    '"a-good",100,100,10,20,30,15,15,10,"","unzipped/solution.ts","","f-renamed, g-course"',
    expect.stringMatching(/^"b-starter.ts",10,100,10,0,0,0,0,0,".*out of nothing/),
    expect.stringMatching(/^"c-empty","",.*no file named solution.ts/),
    expect.stringMatching(/^"d-two","",.*several solutions/),
    expect.stringMatching(/^"e-link.ts","",.*not a link/),
    expect.stringMatching(/^"f-renamed",100,/),
    expect.stringMatching(/^"g-course",100,/),
  ]);

  const one = await queuebank(home, 'lab', 'grade', 'class/b-starter.ts', '--lab', 'holding');
  expect(one).toMatchObject({ status: 1, stdout: expect.stringContaining('Holding accounts: 10/100') });
});

test.skipIf(onWindows)("the autograder's two scripts grade a submission, with only what is in the zip", async () => {
  const root = scratchFolder();
  expect((await queuebank(root, 'lab', 'autograder', 'returns', '--seeds', '5001,5002')).status).toBe(0);
  const files = unzipSync(readFileSync(join(root, 'returns-autograder.zip')));
  expect(
    Object.keys(files).filter((name) => /reference|alternative/.test(name) && !name.includes('node_modules')),
  ).toEqual([]);
  writeFiles(join(root, 'source'), files);
  cpSync(join(root, 'source/run_autograder'), join(root, 'run_autograder'));
  mkdirSync(join(root, 'submission'));

  const env = { AUTOGRADER_ROOT: root, PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
  const script = (name: string) => start('bash', [join(root, name)], root, env).ended;
  async function results() {
    expect(await script('run_autograder')).toMatchObject({ status: 0, stderr: '' });
    return JSON.parse(readFileSync(join(root, 'results/results.json'), 'utf8'));
  }

  expect(await script('source/setup.sh')).toMatchObject({ status: 0, stdout: expect.stringContaining('is ready') });
  expect(await results()).toMatchObject({ score: 0, output: expect.stringContaining('no file named solution.ts') });

  writeFiles(root, { 'submission/solution.ts': solution('returns') });
  const { score, execution_time, tests } = await results();
  expect(score).toBe(100);
  expect(execution_time).toBeGreaterThan(0);
  expect(tests[0]).toEqual({
    name: 'Transfers settle when nothing fails',
    score: 10,
    max_score: 10,
    status: 'passed',
    visibility: 'visible',
    // Two chosen runs, twelve built-in seeds and the instructor's two.
    output: 'No failure in 10 simulated runs.',
  });
});

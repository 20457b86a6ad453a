import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { gradeSubmission } from '../../services/labs/class/assignment.ts';
import { findSolution } from '../../services/labs/class/find-solution.ts';
import { textOf, withZipsOpened } from '../../services/labs/class/handed-in.ts';
import { readRoster } from '../../services/labs/class/roster.ts';
import { BuiltProgram } from '../../services/labs/sql/built-program.ts';
import { findAnyLab } from '../../services/labs/sql/find-lab.ts';
import { findProgram } from '../../services/labs/sql/program-files.ts';
import { findToolchain } from '../../services/labs/sql/toolchains.ts';
import { unconfined } from '../../shared/host/sandbox/shared-network.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { queuebank, scratchFolder } from './command-line.ts';
import { solution, starter } from './solutions.ts';

type Files = Record<string, string | Uint8Array>;

const zip = (files: Files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, content]) => [name, Buffer.from(content)])));

function rosterOf(files: Files | Uint8Array, byGroups?: boolean) {
  const path = join(scratchFolder(), 'class.zip');
  writeFileSync(path, files instanceof Uint8Array ? files : zip(files));
  return readRoster(path, () => false, byGroups);
}

/** For each student: the name, the id, and the text that would be graded or why there is none. */
async function sorted(files: Files | Uint8Array) {
  const { students, ignored } = await rosterOf(files);
  const sourceOf = (student: (typeof students)[number]) =>
    withZipsOpened(student.files)
      .then((opened) => findSolution('holding', opened))
      .then((file) => textOf(file, 64 * 1024))
      .catch((error) => error.message);
  return { rows: await Promise.all(students.map(async (one) => [one.name, one.id, await sourceOf(one)])), ignored };
}

test("Canvas's files are sorted by the user's id, whatever they are called", async () => {
  const { rows } = await sorted({
    'a_1_900_solution.ts': 'a',
    'a_1_901_answers.pdf': '',
    'a_1_902_scratch.ts': 'no',
    'b_LATE_2_903_solution.js': 'b',
    'c_3_904_Solution.TS': 'c',
    'd_4_905_lab6.zip': zip({ 'lab6\\solution.ts': 'd', '__MACOSX/lab6/._solution.ts': '', 'lab6/notes.js': 'no' }),
    'e_5_99_solution.ts': 'older',
    'e_5_906_solution-1.ts': 'e',
    'e_6_907_solution.ts.txt': 'another e',
    'f_7_908_outer.zip': zip({ 'inner.ZIP': zip({ 'lab_6_2_final.ts': 'f', 'node_modules/x/solution.ts': 'no' }) }),
    'g_8_text.html': '',
    'h_9_909_work.zip': 'cut short',
    'i_10_910_work.rar': '',
    'j_11_911_work.zip': zip({ '../solution.ts': 'no', 'solution.ts': 'x'.repeat(70_000) }),
    'van_der_k_12_912_solution.ts': 'k',
  });
  expect(rows).toEqual([
    ['a', '1', 'a'],
    ['b', '2', 'b'],
    ['c', '3', 'c'],
    ['d', '4', 'd'],
    ['e', '5', 'There are several solutions: solution.ts, solution-1.ts.'],
    ['e', '6', 'another e'],
    ['f', '7', 'f'],
    ['g', '8', 'The submission has no file named solution.ts. It holds text.html.'],
    ['h', '9', expect.stringContaining('work.zip cannot be unpacked')],
    ['i', '10', expect.stringContaining('It holds work.rar')],
    ['j', '11', 'work.zip/solution.ts is over 64 KiB.'],
    ['van_der_k', '12', 'k'],
  ]);
});

test("Canvas's anonymous export has a row for each student, and no ids", async () => {
  const { rows } = await sorted({
    'anon_x7Qb2_900_solution.ts': 'x',
    'anon_x7Qb2_901_scratch.ts': 'no',
    'LATE_anon_23456_902_solution-1.ts': 'a',
    'anon_zzzzz_text.html': '',
  });
  expect(rows).toEqual([
    ['anon_23456', undefined, 'a'],
    ['anon_x7Qb2', undefined, 'x'],
    ['anon_zzzzz', undefined, expect.stringContaining('It holds text.html')],
  ]);
});

test('a program that Canvas has renamed runs, with its own schema and whatever its imports are called', async () => {
  const uuid = '3f2b8c1e-7d4a-4e9b-a1c5-123456789012';
  const { students } = await rosterOf({
    [`a_1_900_main-${uuid}.ts`]: "import { n } from './db.types.ts'; console.log(n);",
    [`a_1_901_schema-${uuid}.sql`]: 'mine',
    'a_1_902_db-2.types.ts': "export { n } from './one.js';",
    'a_1_903_one.ts': 'export const n: number = 1;',
  });
  const program = await findProgram(await findAnyLab('wallet'), students[0].files);
  expect(Buffer.from(program.files.get('schema.sql')).toString()).toBe('mine');
  const folder = scratchFolder();
  const toolchain = await findToolchain('typescript');
  await new BuiltProgram({ folder, program, toolchain, isolation: 'none' }, unconfined).build(
    new AbortController().signal,
  );
  expect(readFileSync(join(folder, 'main.js'), 'utf8')).toContain('./db.types.js');
  expect(execFileSync(process.execPath, ['main.js'], { cwd: folder, encoding: 'utf8' })).toContain('1');
});

test('names in a zip from macOS keep their accents', async () => {
  // Zipped under a name of the same length in ASCII, so that no flag says UTF-8.
  const bytes = Buffer.from(zip({ 'ZoXX_31_assignsubmission_file/solution.ts': 'z' })).toString('latin1');
  const unflagged = Buffer.from(bytes.replaceAll('ZoXX', Buffer.from('Zoë').toString('latin1')), 'latin1');
  expect((await sorted(unflagged)).rows).toEqual([['Zoë', '31', 'z']]);
});

test.each([
  ['not-graded', false, new UsageError('There are several solutions.')],
  ['failed', true, new UsageError('There are several solutions.')],
  ['not-graded', true, new Error('ENOSPC: no space left on device')],
])('a submission is %s, if handing in again is %s, after %s', async (status, canHandInAgain, error) => {
  const assignment = { checks: [{ name: 'one', points: 1 }], find: () => Promise.reject(error) };
  const { tests } = await gradeSubmission(assignment, [], { canHandInAgain });
  expect(tests).toMatchObject([{ status, output: error.message }]);
});

test('of several solutions none is chosen, unless they are copies or belong to other labs', async () => {
  const code = 'export function onRequest() {}';
  const { rows } = await sorted({
    'a/solution.ts': 'old',
    'a/solution (1).ts': 'new',
    'b/solution.ts': 'old',
    'b/later/solution-final.ts': 'new',
    'c/solution.ts': 'old',
    'c/mine.ts': code,
    'd/solution.ts': 'd\n',
    'd/solution (1).ts': 'd\r\n',
    'e/lab6-holding (1).ts': 'e',
    'e/lab7-returns.ts': 'no',
  });
  const several = expect.stringMatching(/^There are several solutions/);
  expect(rows.map(([, , text]) => text.trim())).toEqual([several, several, several, 'd', 'e']);
});

test.each([
  ['main.py', 'main-final.py'],
  ['main.py', 'new/main.py'],
  ['main.py', 'schema.sql', 'schema (1).sql'],
])('a program with %s and %s is not guessed at, except in the folder that is being edited', async (...paths) => {
  const lab = await findAnyLab('wallet');
  const files = paths.map((path) => ({ path, bytes: 1, read: async () => Buffer.from(path) }));
  await expect(findProgram(lab, files)).rejects.toThrow('several solutions');
  expect((await findProgram(lab, files, { beingEdited: true })).handedAs).toEqual(
    paths.filter((path) => /^\w+\.\w+$/.test(path)),
  );
});

test("a group's number is never taken for a student's, and a name with two readings gets neither", async () => {
  const idsIn = async (names: string[], byGroups?: boolean) => {
    const { students } = await rosterOf(Object.fromEntries(names.map((name) => [name, ''])), byGroups);
    return students.map(({ name, id, review }) => [name, id, review !== undefined]);
  };
  const moodle = (...names: string[]) => names.map((name) => `${name}_assignsubmission_file/solution.ts`);
  expect(await idsIn(moodle('Default group', 'Group B_13', 'Owls_14'))).toEqual([
    ['Default group', undefined, true],
    ['Group B', undefined, true],
    ['Owls', undefined, true],
  ]);
  expect(await idsIn(moodle('Owls_14'), true)).toEqual([['Owls', undefined, true]]);
  expect(await idsIn(moodle('Ann Teamer_14'))).toEqual([['Ann Teamer', '14', false]]);
  expect(await idsIn(['team_7_43_9002_solution.ts', 'team_8_LATE_44_9003_solution.ts'])).toEqual([
    ['team_7', '43', true],
    ['team_8', '44', true],
  ]);
  expect(await idsIn(['a_7_9001_1_solution.ts', 'owls_7_43_9002_solution.ts'])).toEqual([
    ['a', '7', false],
    ['owls_7_43', undefined, true],
  ]);
});

test("Moodle's sheet has a time and no unreadable submission, and identical ones are named", async () => {
  const home = scratchFolder();
  const at = (name: string) => `${name}_assignsubmission_file/solution.ts`;
  const same = "throw new Error('<b>');";
  writeFileSync(join(home, 'all.zip'), zip({ [at('A_1')]: same, [at('B_2')]: same, [at('C_3')]: Buffer.of(255) }));
  const { status, stderr } = await queuebank(home, 'lab', 'grade-class', 'holding', 'all.zip');
  expect({ status, stderr }).toEqual({
    status: 1,
    stderr: expect.stringMatching(/A is identical to B.*Review C: .*UTF-8/s),
  });
  const [, ...rows] = readFileSync(join(home, 'holding-grades-moodle.csv'), 'utf8').trim().split('\r\n');
  const row = /^"Participant [12]","[AB]",0,"\d{4}-\d\d-\d\dT[\d:]{8}\+00:00","solution.ts:1: &#60;b&#62;"$/;
  expect(rows).toEqual([expect.stringMatching(row), expect.stringMatching(row)]);
});

test("Moodle's export is read with folders or without, and inside one more folder", async () => {
  const { rows, ignored } = await sorted({
    'Lab 6/Zoë Á_31_assignsubmission_file_/solution.ts': 'z',
    'Lab 6/Zoë Á_31_assignsubmission_onlinetext_/onlinetext.html': '',
    'Lab 6/B B_32_assignsubmission_file/six/solution.ts': 'b',
    'Lab 6/C C_33_assignsubmission_file_solution (2).ts': 'c',
    'Lab 6/C C_33_assignsubmission_file_notes.txt': '',
    'Lab 6/index.html': '',
  });
  expect(rows).toEqual([
    ['B B', '32', 'b'],
    ['C C', '33', 'c'],
    ['Zoë Á', '31', 'z'],
  ]);
  expect(ignored).toEqual(['index.html']);
});

test('a stray file is not a student', async () => {
  const files = { 'j.a.ts': 'a', 'j.a.pdf': '', 'j.b.js': 'b', 'c.zip': zip({ 'solution.ts': 'c' }), 'README.txt': '' };
  expect(await sorted(files)).toEqual({
    rows: [
      ['c.zip', undefined, 'c'],
      ['j.a.ts', undefined, 'a'],
      ['j.b.js', undefined, 'b'],
    ],
    ignored: ['j.a.pdf', 'README.txt'],
  });
});

test('one command turns a zip into grades, a file for the gradebook, and feedback', async () => {
  const home = scratchFolder();
  const read = (name: string) => readFileSync(join(home, name), 'utf8');
  writeFileSync(
    join(home, 'submissions.zip'),
    zip({ 'a_1_900_Solution.TS': solution('holding'), 'a_1_901_a.pdf': '', 'b_LATE_2_902_s.ts': starter('holding') }),
  );
  expect((await queuebank(home, 'lab', 'grade-class', 'holding', 'submissions.zip')).status).toBe(0);
  expect(read('holding-grades.csv')).toMatch(
    /"ID","Late","Score".*\r\n"a","1","",100,100,.*"Solution.TS","",""\r\n"b","2","late",10,100,.*"s.ts","","the starter"\r\n$/,
  );
  expect(read('holding-grades-canvas.csv')).toMatch(
    /^"Student",.*"Section","Holding accounts"\r\n"a","1","","","",100\r\n"b","2","","","",10\r\n$/,
  );
  expect(readdirSync(join(home, 'holding-feedback'))).toEqual(['a_1.txt', 'b_2.txt']);
  expect(read('holding-feedback/b_2.txt')).toMatch(/^Graded: s.ts.*Bank C.*Holding accounts: 10\/100/s);
});

test("the students' package has their manual, and can be without hints", async () => {
  const home = scratchFolder();
  expect((await queuebank(home, 'lab', 'package', '--no-hints', '--out', 'students.tgz')).status).toBe(0);
  mkdirSync(join(home, 'out'));
  execFileSync('tar', ['-xzf', '../students.tgz'], { cwd: join(home, 'out') });
  const root = join(home, 'out/package');
  const paths = readdirSync(root, { recursive: true }).map(String);
  expect(paths).toContain(join('docs', 'labs.md'));
  expect(paths.filter((path) => /^docs.instructors\.md|solutions/.test(path))).toEqual([]);
  const texts = paths.filter((path) => /\.(md|js|json|html)$/.test(path));
  expect(texts.filter((path) => /<summary>Hint \d/.test(readFileSync(join(root, path), 'utf8')))).toEqual([]);
  expect(readFileSync(join(root, 'services/labs/simulated/course/relay/README.md'), 'utf8')).toContain('## Questions');
  expect(readFileSync(join(root, 'services/labs/simulated/course/ordering/solution.ts'), 'utf8')).not.toMatch(/setNq/);

  await queuebank(home, 'lab', 'new', '4', 'work', '--no-hints');
  expect(readFileSync(join(home, 'work/solution.ts'), 'utf8')).not.toMatch(/setNq/);
  expect(readFileSync(join(home, 'work/README.md'), 'utf8')).not.toMatch(/hint/i);
});

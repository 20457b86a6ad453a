import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, onTestFinished, test } from 'vitest';
import { type Language, programLabs } from '../../../services/labs/labs.ts';
import { findAnyLab } from '../../../services/labs/sql/find-lab.ts';
import { mustBeAbleToIsolate } from '../../../services/labs/sql/isolation.ts';
import { findProgram } from '../../../services/labs/sql/program-files.ts';
import type { ProgramLab } from '../../../services/labs/sql/program-lab.ts';
import { withSourceLines } from '../../../services/labs/sql/statement-lines.ts';
import { findToolchain } from '../../../services/labs/sql/toolchains.ts';
import { isRoot } from '../../../shared/host/sandbox/linux.ts';
import { findPostgres } from '../../../shared/host/servers/binaries.ts';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { cli, queuebank, scratchFolder, start } from '../command-line.ts';
import { edited } from '../solutions.ts';
import { gradeCase } from './cases.ts';

// `npm run check:labs` grades every case. These are the few that fit in a test run.

const succeeds = (work: Promise<unknown>) =>
  work.then(
    () => true,
    () => false,
  );
const has = (language: Language) => succeeds(findToolchain(language));
const [hasPython, hasJava] = [await has('python'), await has('java')];
const hasPostgres = findPostgres() !== undefined;
const canIsolate = await succeeds(mustBeAbleToIsolate('bubblewrap'));
const ownLab = join(packageRoot, 'examples/own-lab');

function writeFiles(root: string, files: Record<string, string | Uint8Array>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

test.each(programLabs)('$id is worth 100 points, and seeds change its work but not the shape of it', async ({ id }) => {
  const lab = (await findAnyLab(id)) as ProgramLab;
  const workOf = (seeds: number[]) => JSON.stringify(Object.values(lab.tests(seeds)).map(({ work }) => work));
  expect(lab.checks.reduce((sum, { points }) => sum + points, 0)).toBe(100);
  expect(new Set(lab.checks.flatMap(({ faults, combined }) => Object.keys({ ...faults, ...combined })))).toEqual(
    new Set(Object.keys(lab.tests([]))),
  );
  expect(workOf([7])).toBe(workOf([7]));
  expect(workOf([7])).not.toBe(workOf([]));
  expect(workOf([7]).split('"kind"')).toHaveLength(workOf([]).split('"kind"').length);
});

test('a program is found among renamed files, and the starter supplies what was not handed in', async () => {
  const lab = (await findAnyLab('wallet')) as ProgramLab;
  const handed = (...paths: string[]) => paths.map((path) => ({ path, bytes: 1, read: async () => Buffer.from(path) }));
  const { language, files } = await findProgram(
    lab,
    handed('x/main (1).java', 'x/Schema.SQL', 'x/report.pdf', 'notes.py'),
  );
  expect(language).toBe('java');
  expect([...files.keys()].sort()).toEqual(['Json.java', 'Main.java', 'Service.java', 'given.sql', 'schema.sql']);
  expect(String(files.get('schema.sql'))).toBe('x/Schema.SQL');
  await expect(findProgram(lab, handed('main.py', 'main.ts'))).rejects.toThrow('several solutions');
  await expect(findProgram(lab, handed('wallet.rb'))).rejects.toThrow('main.ts, main.py or Main.java');
});

test.each([
  ['main.ts', "db.query('SELECT n FROM t WHERE id = $1');\ndb.query(`SELECT n FROM t\n  WHERE id = $1 FOR UPDATE`);"],
  [
    'main.py',
    'db.execute("SELECT n FROM t WHERE id = %s")\ndb.execute("""SELECT n FROM t WHERE id = %(id)s FOR UPDATE""")',
  ],
  ['Main.java', 'query("SELECT n FROM t WHERE id = ?");\nquery("SELECT n FROM t WHERE id = ? FOR " + "UPDATE");'],
])('each statement of a failure names its line in %s', (path, source) => {
  const steps = ["SELECT n FROM t WHERE id = 'a'", "[A] SELECT n FROM t WHERE id = 'a' FOR UPDATE  -> 1 row", 'COMMIT'];
  expect(withSourceLines(steps, new Map([[path, Buffer.from(source)]]))).toEqual([
    `${steps[0]}  (${path}:1)`,
    `${steps[1]}  (${path}:2)`,
    'COMMIT',
  ]);
});

test.skipIf(!hasPostgres)('a right bank gets full marks', async () => {
  expect(await gradeCase({ lab: 'bank', language: 'typescript', name: '' })).toMatchObject({ score: 100 });
});

test.skipIf(!hasPostgres).each(programLabs)(
  'the untouched starter of $id is graded to an end, and passes only the first check',
  { timeout: 600_000 },
  async ({ id }) => {
    const { tests } = await gradeCase({ lab: id, language: 'typescript', name: '', edits: 'starter' });
    expect(tests.map(({ status }) => status)).toEqual(['passed', ...tests.slice(1).map(() => 'failed')]);
    if (id !== 'clearing') expect(tests.map(({ output }) => output).join()).toMatch(/UPDATE .*\(main\.ts:\d+\)/);
  },
);

test.skipIf(!hasPostgres).each([
  ['one-statement', 6, 'passed'],
  ['database-default-serializable', 6, 'passed'],
  ['one-cte-no-lock', 6, 'failed'],
  ['recheck-only-equal', 7, 'failed'],
  ['retry-drops-isolation', 7, 'failed'],
])('the bank %s meets a second worker in check %i, and has %s', async (folder, only, status) => {
  const { tests } = await gradeCase({ lab: 'bank', language: 'typescript', name: '', folder }, { only });
  expect(tests[only - 1]).toMatchObject({ status });
});

test.skipIf(!hasPostgres)('a mistake that shows in only one run still loses its marks', async () => {
  const marker = JSON.stringify(join(scratchFolder(), 'has-gone-wrong'));
  // The first process that is given a copy posts it again. No later one does.
  const edits = [
    'import {',
    `import { mkdirSync } from 'node:fs';\nconst isFirst = () => mkdirSync(${marker}, { recursive: true });\nimport {`,
    'seq !== nq + 1',
    'seq !== nq + 1 && !isFirst()',
  ];
  const { tests } = await gradeCase({ lab: 'bank', language: 'typescript', name: '', edits }, { only: 6 });
  expect(tests[5]).toMatchObject({ status: 'failed', output: expect.stringContaining('are missing') });
});

test.skipIf(!hasPostgres)('a grading that is killed leaves no folder behind', async () => {
  const [home, temporary] = [scratchFolder(), scratchFolder()];
  chmodSync(temporary, 0o755);
  await queuebank(home, 'lab', 'new', 'bank', '.');
  const options = { cwd: home, env: { ...process.env, TMPDIR: temporary } };
  const grading = spawn(process.execPath, [cli, 'lab', 'grade'], options);
  await once(grading.stdout, 'data');
  expect(readdirSync(temporary)).not.toEqual([]);
  grading.kill('SIGKILL');
  await expect.poll(() => readdirSync(temporary), { timeout: 60_000 }).toEqual([]);
});

test.skipIf(!hasPostgres || !hasPython)("an instructor's own lab can require answers", async () => {
  const home = scratchFolder();
  cpSync(ownLab, join(home, 'own'), { recursive: true });
  const settings = readFileSync(join(ownLab, 'lab.yaml'), 'utf8');
  writeFileSync(join(home, 'own/lab.yaml'), edited(settings, 'status: 20', 'status: 30'));
  await queuebank(home, 'lab', 'new', './own', 'work');
  const { stdout } = await queuebank(home, 'lab', 'grade', 'work');
  expect(stdout).toMatch(/request 1 .*was answered 20\d.*should get 30\d/);
});

test.skipIf(!hasPostgres).each([
  [3, 'an outage'],
  [8, 'a refusal, which leaves one bank with nothing to do'],
])('the project passes check %i, with %s', async (only) => {
  const { tests } = await gradeCase({ lab: 'clearing', language: 'typescript', name: '' }, { only });
  expect(tests[only - 1]).toMatchObject({ status: 'passed' });
});

test.skipIf(process.platform === 'win32')(
  'with only Node, a starter is graded, and a race is marked as not graded',
  async () => {
    const home = scratchFolder();
    await queuebank(home, 'lab', 'new', 'wallet', '.');
    const grade = (check: string) => queuebank(home, 'lab', 'grade', '--backend', 'embedded', '--check', check);
    expect(await grade('4')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/Killed after `UPDATE wallets.*missing/),
    });
    expect(await grade('7')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Not graded: .*Install PostgreSQL/),
    });
    writeFileSync(join(home, 'main.ts'), '\nconst = 1;');
    expect((await grade('1')).stdout).toContain('main.ts:2: Syntax error');
  },
);

test('a class of programs is refused where nothing can isolate them', async () => {
  const home = scratchFolder();
  writeFiles(home, { 'class/a/main.ts': '' });
  const { status, stderr } = await start(process.execPath, [cli, 'lab', 'grade-class', 'wallet', 'class'], home, {
    PATH: home,
  }).ended;
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining('must not run with your rights') });
  expect(readdirSync(home)).toEqual(['class']);
});

/** A submission that only says what it can reach, and ends. */
const reporter = (readable: string, writable: string, port = 0) => `
import os, socket, psycopg
def can(what, act):
    try:
        act()
        print(what, "yes")
    except Exception:
        print(what, "no")
can("own file", lambda: open("main.py").read())
can("marker", lambda: open(${JSON.stringify(readable)}).read())
can("score", lambda: open(${JSON.stringify(writable)}, "a").close())
can("variable", lambda: os.environ["MARKER"])
can("port", lambda: socket.create_connection(("127.0.0.1", ${port})))
print("privileged", psycopg.connect().execute("SELECT rolsuper OR rolcreatedb OR rolcreaterole FROM pg_roles WHERE rolname = user").fetchone()[0])
`;
const reachedNothing = /own file yes\W+marker no\W+score no\W+variable no\W.*privileged False/s;

test.skipIf(!canIsolate || !hasPython)(
  "an instructor's own lab is graded for a class, and a submission reaches nothing of theirs",
  async () => {
    const home = scratchFolder();
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    chmodSync(home, 0o777);
    expect((await queuebank(home, 'lab', 'new', ownLab, 'class/a')).status).toBe(0);
    const solved = edited(
      readFileSync(join(home, 'class/a/main.py'), 'utf8'),
      '(%s)", [order["id"]])\n',
      '(%s) ON CONFLICT DO NOTHING", [order["id"]]).rowcount and \\\n',
      'autocommit=True',
      'autocommit=False',
    );
    writeFiles(home, {
      'marker.txt': 'for the instructor',
      'class/a/main.py': solved,
      'class/a/schema.sql': 'CREATE UNIQUE INDEX ON tickets (order_id);',
      'class/b/main.py': reporter(
        join(home, 'marker.txt'),
        join(home, 'own-lab-grades.csv'),
        (server.address() as { port: number }).port,
      ),
    });
    const { stdout, stderr } = await start(
      process.execPath,
      [cli, 'lab', 'grade-class', ownLab, 'class', '--json'],
      home,
      { MARKER: '1' },
    ).ended;
    expect(stderr).toBe('');
    const [a, b] = JSON.parse(stdout);
    expect(a).toMatchObject({ score: 10 });
    expect(b.score).toBe(0);
    expect(b.tests[0].output).toMatch(reachedNothing);
    expect(b.tests[0].output).toContain('port no');
  },
);

test.skipIf(!canIsolate || !hasPython).each([
  ['by default', [], /marker no\W+score no\W+variable no\W+port no/],
  ['with no isolation', ['--isolation', 'none'], /marker yes\W+score yes\W+variable no\W+port no/],
])("lab grade, %s, passes on none of the grader's variables or ports", async (_name, options, reached) => {
  const home = scratchFolder();
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  await queuebank(home, 'lab', 'new', 'wallet', 'mine', '--language', 'python');
  const marker = join(home, 'marker.txt');
  writeFiles(home, { 'marker.txt': '', 'mine/main.py': reporter(marker, marker, server.address().port) });
  const { stdout } = await start(process.execPath, [cli, 'lab', 'grade', 'mine', ...options], home, { MARKER: '1' })
    .ended;
  expect(stdout).toMatch(reached);
});

test.skipIf(!isRoot || !hasPostgres || !hasPython)(
  'on Gradescope a program runs as a user who reaches neither seeds nor score',
  async () => {
    const root = scratchFolder();
    chmodSync(root, 0o755);
    expect((await queuebank(root, 'lab', 'autograder', 'bank', '--seeds', '5001')).status).toBe(0);
    writeFiles(join(root, 'source'), unzipSync(readFileSync(join(root, 'bank-autograder.zip'))));
    cpSync(join(root, 'source/run_autograder'), join(root, 'run_autograder'));
    const results = join(root, 'results/results.json');
    writeFiles(root, { 'submission/main.py': reporter(join(root, 'source/settings.json'), results) });
    const script = (name: string) =>
      start('bash', [join(root, name)], root, { AUTOGRADER_ROOT: root, MARKER: '1' }).ended;
    // With a tool missing, this would install it.
    if (hasJava && existsSync('/usr/share/java/postgresql.jar'))
      expect(await script('source/setup.sh')).toMatchObject({ status: 0 });
    expect(await script('run_autograder')).toMatchObject({ status: 0, stderr: '' });
    expect(JSON.parse(readFileSync(results, 'utf8')).tests[0].output).toMatch(reachedNothing);
  },
);

test.each([
  ['points: 4', 'points: four', /lab\.yaml:3: points "four" must be a whole number/],
  ['faults: [kill]', 'faults: [kil]', /lab\.yaml:5: .*Did you mean kill/],
  ['answers: [', 'answers: [{ status: 200 }, ', /lab\.yaml:3: Give one answer for each request/],
  ['answers: [', 'faults: [kill], answers: [', /lab\.yaml:3: The first check must have no faults/],
  ['orders.yaml,', 'order.yaml,', /lab\.yaml:3: There is no file checks\/order\.yaml/],
])('a mistake in lab.yaml is refused with its line: %s as %s', async (before, after, message) => {
  const folder = scratchFolder();
  cpSync(ownLab, folder, { recursive: true });
  writeFileSync(join(folder, 'lab.yaml'), edited(readFileSync(join(ownLab, 'lab.yaml'), 'utf8'), before, after));
  await expect(findAnyLab(folder)).rejects.toThrow(message);
});

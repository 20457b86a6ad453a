import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { labs } from '../../services/labs/labs.ts';
import { newFolder } from '../../services/labs/simulated/new-folder.ts';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import { cli, queuebank, scratchFolder, start } from './command-line.ts';
import { solution } from './solutions.ts';

test('lab list names the labs and their languages', async () => {
  const listed = JSON.parse((await queuebank('.', 'lab', 'list', '--json')).stdout);
  expect(listed).toHaveLength(11);
  expect(listed[2]).toEqual({ id: 'apply-once', title: 'Apply once, with NQ', languages: ['typescript'] });
  expect(listed[8]).toMatchObject({ id: 'wallet', languages: ['typescript', 'python', 'java'] });
});

test.each(labs)(
  'the starter and the solutions of $id type-check in a new folder, with nothing installed',
  async (lab) => {
    const folder = scratchFolder();
    await newFolder(lab, folder);
    for (const name of ['reference', 'alternative'] as const) {
      writeFileSync(join(folder, 'types', `${name}.ts`), solution(lab.id, name));
    }
    const compiler = join(packageRoot, 'node_modules/typescript/bin/tsc');
    expect(await start(process.execPath, [compiler], folder).ended).toMatchObject({ status: 0, stdout: '' });
  },
);

test('a student makes a folder, sees the starter fail, and mends it under --watch', async () => {
  const home = scratchFolder();
  expect((await queuebank(home, 'lab', 'new', '3', 'work')).status).toBe(0);

  const graded = await queuebank(home, 'lab', 'grade', 'work', '--traces', 'traces');
  expect(graded.status).toBe(1);
  expect(graded.stdout).toMatch(/applied message 1 twice; A1 is 10\.00 short/);
  expect(graded.stdout).toMatch(/Caller +Bank C +Broker +Bank A/);
  expect(graded.stdout).toContain('Apply once, with NQ: 30/100');
  expect(graded.stdout).toMatch(/\nStart with check 3\. Bank A applied message 1 twice.*\n$/);
  expect(readdirSync(join(home, 'traces'))).toContain('check-3.html');

  const file = join(home, 'work/solution.ts');
  writeFileSync(file, 'export function* (');
  const { output } = start(process.execPath, [cli, 'lab', 'grade', '--watch'], join(home, 'work'));
  await expect.poll(() => output.stdout, { timeout: 90_000 }).toContain('solution.ts:1: Syntax error');
  // As an editor on Windows would save it.
  writeFileSync(file, `\ufeff${solution('apply-once').replaceAll('\n', '\r\n')}`);
  await expect.poll(() => output.stdout, { timeout: 90_000 }).toContain('100/100');
});

test("a lab's trace is replayed with the student's code, and is taken away once its check passes", async () => {
  const home = scratchFolder();
  await queuebank(home, 'lab', 'new', 'returns', 'work');
  await queuebank(home, 'lab', 'grade', 'work', '--traces', 'traces');
  writeFileSync(join(home, 'traces/notes.txt'), 'mine');
  const replay = (...args: string[]) => queuebank(home, 'sim', '--replay', 'traces/check-2.json', ...args);
  expect(await replay()).toMatchObject({ status: 1, stdout: expect.stringMatching(/^t1 was taken from A1 but never/) });

  writeFileSync(join(home, 'fix.ts'), solution('returns'));
  expect(await replay('--lab', 'fix.ts')).toMatchObject({ status: 0 });
  rmSync(join(home, 'work/solution.ts'));
  expect(await replay()).toMatchObject({ status: 2, stderr: expect.stringContaining('--lab PATH') });
  writeFileSync(join(home, 'work/solution.ts'), solution('returns'));
  expect(await replay()).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Every guarantee held/) });

  expect((await queuebank(home, 'lab', 'grade', 'work', '--traces', 'traces')).status).toBe(0);
  expect(readdirSync(join(home, 'traces'))).toEqual(['notes.txt']);
});

test('a run that fails two checks is told once', async () => {
  const home = scratchFolder();
  await queuebank(home, 'lab', 'new', 'returns', '.');
  const { stdout } = await queuebank(home, 'lab', 'grade');
  expect(stdout).toContain('closes too\n\nThe run shown for check 2 fails this one too.');
});

test('the command that lab new suggests quotes the folder for the shell', async () => {
  const home = scratchFolder();
  expect((await queuebank(home, 'lab', 'new', '3', 'my lab')).stdout).toContain('grade "my lab" --watch');
  expect((await queuebank(home, 'lab', 'new', '3', '$10 lab')).stdout).toContain("grade '$10 lab' --watch");
});

test('wrong input gets one line and status 2, and overwrites nothing', async () => {
  const home = scratchFolder();
  mkdirSync(join(home, 'work'));
  writeFileSync(join(home, 'work/solution.ts'), 'mine');
  mkdirSync(join(home, 'huge'));
  writeFileSync(join(home, 'huge/solution.ts'), '//'.repeat(40_000));
  const cases = [
    [['lab', 'new', 'outbx', 'fresh'], /Did you mean outbox/],
    [['lab', 'new', 'outbox', 'work'], /not empty/],
    [['lab', 'new', 'outbox', 'work/solution.ts'], /a file is in the way/],
    [['lab', 'grade', 'missing'], /no folder missing/],
    [['lab', 'grade', 'work'], /no lab\.json/],
    [['lab', 'grade', 'huge', '--lab', '1'], /over 64 KiB/],
    [['lab', 'grade', 'work', '--seeds', '1,x'], /whole number/],
    [['lab', 'grade-class', '1', '.', '--out', 'missing/grades.csv'], /its folder does not exist/],
  ] as const;
  for (const [args, message] of cases) {
    const { status, stdout, stderr } = await queuebank(home, ...args);
    expect({ status, stdout, lines: stderr.trim().split('\n') }).toEqual({
      status: 2,
      stdout: '',
      lines: [expect.stringMatching(message)],
    });
  }
  expect(readFileSync(join(home, 'work/solution.ts'), 'utf8')).toBe('mine');
  expect(existsSync(join(home, 'fresh'))).toBe(false);
});

import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { text } from '../../../shared/api/fields.ts';
import { count, list, mapping, oneOf } from '../../../shared/input/file-fields.ts';
import { readText } from '../../../shared/input/read-text.ts';
import { SourceFile } from '../../../shared/input/source-file.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { crashFaults } from '../../crash-test/definition/definition.ts';
import { readCrashTestFile } from '../../crash-test/definition/read-definition.ts';
import { languages } from '../labs.ts';
import { runsProgram } from './built-program.ts';
import { type LabCheck, type LabTest, languagesOf, ownLabFile, type ProgramLab } from './program-lab.ts';

const mostChecks = 50;

const schema = mapping({
  title: text,
  checks: list(
    mapping({ name: text, points: count, test: text, faults: list(oneOf(crashFaults)).optional() }),
    1,
    mostChecks,
  ),
});

/** An instructor's lab. Any mistake in it is a `UsageError` that names the file, the line and the cause. */
export async function readOwnLab(path: string): Promise<ProgramLab> {
  const file = new SourceFile(await readText(join(path, ownLabFile)), join(path, ownLabFile));
  const { title, checks: typed } = file.read(schema);
  const folder = resolve(path);
  if (!existsSync(join(folder, 'README.md'))) throw new UsageError(`${path} has no README.md, which is the handout.`);
  if (languagesOf({ folder }).length === 0)
    throw new UsageError(
      `${path} has no starter. Make one of ${languages.map((one) => `starters/${one}`).join(', ')}.`,
    );
  if (typed[0]?.faults?.length) file.refuse(['checks', 0, 'faults'], 'The first check must have no faults.');

  const tests = new Map<string, LabTest>();
  const checks: LabCheck[] = [];
  for (const [index, { name, points, test: testFile, faults }] of typed.entries()) {
    const refuse = (cause: string): never => file.refuse(['checks', index, 'test'], cause);
    if (!existsSync(join(folder, testFile))) refuse(`There is no file ${testFile} in ${path}.`);
    const test = tests.get(testFile) ?? (await readCrashTestFile(join(path, testFile)));
    if (
      ![...Object.values(test.workers), ...test.work.map((one) => ('command' in one ? one.command : ''))].some(
        runsProgram,
      )
    )
      refuse(`${testFile} never runs the student's program. Write "worker: ./start".`);
    // The default verdict compares a program with itself, and one that is always wrong would pass.
    if (index === 0 && !test.expect) refuse(`${testFile} needs an expect, which says what a right solution does.`);
    tests.set(testFile, test);
    checks.push({ name, points, faults: { [testFile]: index === 0 ? [] : (faults ?? test.faults) } });
  }
  return { id: basename(folder), title, folder, isOwn: true, checks, tests: () => Object.fromEntries(tests) };
}

import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { text } from '../../../shared/api/fields.ts';
import { count, list, mapping, oneOf } from '../../../shared/input/file-fields.ts';
import { readText } from '../../../shared/input/read-text.ts';
import { SourceFile } from '../../../shared/input/source-file.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { crashFaults } from '../../crash-test/definition/definition.ts';
import { readCrashTestFile } from '../../crash-test/definition/read-definition.ts';
import { unmetExpectation } from '../../crash-test/engine/compare/expectations.ts';
import { languages } from '../labs.ts';
import { runsProgram } from './built-program.ts';
import { wrongAnswer } from './generated-work.ts';
import { type LabCheck, type LabTest, languagesOf, ownLabFile, type ProgramLab } from './program-lab.ts';

const mostChecks = 50;

const answer = mapping({ status: count, body: z.record(z.string(), z.string('must be a single value')).optional() });

const schema = mapping({
  title: text,
  checks: list(
    mapping({
      name: text,
      points: count,
      test: text,
      faults: list(oneOf(crashFaults)).optional(),
      answers: list(answer).optional(),
    }),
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
  for (const [index, { name, points, test: testFile, faults, answers }] of typed.entries()) {
    const refuse = (cause: string): never => file.refuse(['checks', index, 'test'], cause);
    if (!existsSync(join(folder, testFile))) refuse(`There is no file ${testFile} in ${path}.`);
    const test = await readCrashTestFile(join(path, testFile));
    if (
      ![...Object.values(test.workers), ...test.work.map((one) => ('command' in one ? one.command : ''))].some(
        runsProgram,
      )
    )
      refuse(`${testFile} never runs the student's program. Write "worker: ./start".`);
    // The default verdict compares a program with itself, and one that is always wrong would pass.
    if ((index === 0 || answers) && !test.expect)
      refuse(`${testFile} needs an expect, which says what a right solution does.`);
    const requests = test.work.filter(({ kind }) => kind === 'request').length;
    if (answers && answers.length !== requests)
      file.refuse(
        ['checks', index, 'answers'],
        `Give one answer for each request of ${testFile}, which has ${requests}.`,
      );
    tests.set(String(index), answers ? { ...test, expect: withAnswers(test, answers) } : test);
    checks.push({ name, points, faults: { [index]: index === 0 ? [] : (faults ?? test.faults) } });
  }
  return { id: basename(folder), title, folder, isOwn: true, checks, tests: () => Object.fromEntries(tests) };
}

/** Also requires each request's last answer to have this status, and these fields in its JSON. */
function withAnswers({ expect = [] }: LabTest, wanted: readonly z.infer<typeof answer>[]): LabTest['expect'] {
  return async (end) => {
    for (const given of end.answers) {
      const { status, body = {} } = wanted[given.request] as z.infer<typeof answer>;
      const fields = Object.entries(body);
      if (given.status === status && fields.every(([name, value]) => String(Object(given.body)[name]) === value))
        continue;
      throw new Error(
        wrongAnswer(given, 'of the test', [status, ...fields.map((field) => field.join(': '))].join(', ')),
      );
    }
    const unmet = await unmetExpectation(expect, end);
    if (unmet) throw new Error([unmet.summary, ...unmet.rows].join('\n'));
  };
}

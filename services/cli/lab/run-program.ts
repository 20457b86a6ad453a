import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { sequenceHtml } from '../../../shared/report/diagrams/html.ts';
import { fileAt, filesInFolder, type HandedFile, isZip, withZipsOpened } from '../../labs/class/handed-in.ts';
import { programLabAt } from '../../labs/sql/find-lab.ts';
import { gradeProgram, type ProgramOptions } from '../../labs/sql/grade-program.ts';
import { mustBeAbleToIsolate, strictestIsolation } from '../../labs/sql/isolation.ts';
import { findProgram } from '../../labs/sql/program-files.ts';
import type { ProgramLab } from '../../labs/sql/program-lab.ts';
import type { Running } from '../../labs/sql/run-by-hand.ts';
import type { JsonOptions } from '../options.ts';
import { printNote, printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { shellWord, terminalSafe } from '../output/text.ts';
import type { GradeOptions } from './options.ts';
import type { Graded } from './present-grade.ts';
import { presentGrade } from './present-grade.ts';

// The commands for a solution that is an ordinary program.

/** `path` is a folder, a file in it, or a zip. */
async function filesAt(path: string): Promise<HandedFile[]> {
  const status = await stat(path).catch(() => undefined);
  if (!status) throw new UsageError(`There is no folder ${path}. Make one with: queuebank lab new ID DIR`);
  if (status.isFile() && isZip(path)) return withZipsOpened([await fileAt(path)]);
  return filesInFolder(status.isFile() ? dirname(path) : path);
}

export async function gradeProgramAt(lab: ProgramLab, path: string, given: GradeOptions): Promise<void> {
  const isolation = given.isolation ?? (given.backend === 'embedded' ? 'none' : await strictestIsolation());
  const options = { ...given, isolation };
  if ((options.check ?? 1) > lab.checks.length) throw new UsageError(`This lab has ${lab.checks.length} checks.`);
  if (options.backend === 'embedded' && options.isolation !== 'none')
    throw new UsageError('The embedded database has no unprivileged roles, so it cannot be used with --isolation.');
  if (given.isolation) await mustBeAbleToIsolate(isolation);
  else if (isolation === 'none')
    printNote('This program runs with your rights, so grade only code that you trust here.');
  const sources = (await filesAt(path)).filter((file) => !/\.(md|html)$/.test(file.path));
  const folder = (await stat(path)).isFile() ? dirname(path) : path;
  const watched = { name: folder, paths: sources.map((file) => join(folder, file.path)) };
  await presentGrade(
    { title: lab.title, watched, grade: (onResult) => gradeOnce(lab, path, { ...options, onResult }) },
    options,
  );
}

async function gradeOnce(
  lab: ProgramLab,
  path: string,
  options: GradeOptions & Pick<ProgramOptions, 'isolation' | 'onResult'>,
): Promise<Graded> {
  const program = await findProgram(lab, await filesAt(path), { beingEdited: true });
  const line = new ProgressLine();
  line.update('Running your program with no faults...');
  const onResult: ProgramOptions['onResult'] = (index, test) => {
    line.clear();
    options.onResult?.(index, test);
    line.update(`${progressBar(index + 1, lab.checks.length)}  ${index + 1} of ${lab.checks.length} checks`);
  };
  const grading = gradeProgram(lab, program, { ...options, only: options.check, onResult });
  const { results, diagrams } = await grading.finally(() => line.clear());
  function* traceFiles(): Iterable<[string, string]> {
    for (const [index, diagram] of diagrams.entries())
      if (diagram)
        yield [`check-${index + 1}.html`, sequenceHtml(diagram, [], `queuebank lab grade --check ${index + 1}`)];
  }
  return { results, traceFiles };
}

export async function runProgram(path: string, options: JsonOptions): Promise<void> {
  const files = await filesAt(path);
  const lab = await programLabAt(path);
  if (!lab)
    throw new UsageError(`${path} is not a folder of labs 9 to 11. For the others, use: queuebank up --lab DIR`);
  const { runByHand } = await import('../../labs/sql/run-by-hand.ts');
  await runByHand(
    lab,
    await findProgram(lab, files, { beingEdited: true }),
    (running) => printResult(options, running, describeRunning),
    printNote,
  );
}

function describeRunning({ workers, databases, example }: Running): string {
  return [
    ...Object.entries(workers).map(([name, { url, pid }]) => `${name} is at ${url}. Crash it with: kill -9 -${pid}`),
    ...Object.entries(databases).map(([name, url]) => `${name}: psql ${url}`),
    ...(example ? [`Try: ${example.map(shellWord).join(' ')}`] : []),
    'Press Ctrl+C to stop, which throws the data away. After an edit, start this again.',
  ]
    .map(terminalSafe)
    .join('\n');
}

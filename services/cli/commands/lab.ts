import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { Refusal } from '../../../shared/model/refusal.ts';
import type { LabFolder } from '../../labs/folders/read-folder.ts';
import type { Grade } from '../../labs/grading/grade.ts';
import { labLimits } from '../../labs/lab-limits.ts';
import { findLab, labs } from '../../labs/labs.ts';
import { failUnless, reportFailure } from '../exit-status.ts';
import { type JsonOptions, jsonOption, wholeNumber } from '../options.ts';
import { print, printNote, printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { table } from '../output/table.ts';
import { plural, terminalSafe } from '../output/text.ts';

interface SeedOptions extends JsonOptions {
  readonly seeds?: number[];
}

interface GradeOptions extends SeedOptions {
  readonly watch?: boolean;
  readonly lab?: string;
  readonly traces?: string;
}

interface FileOptions extends SeedOptions {
  readonly out?: string;
}

const idHelp = "the lab's id or number, from `lab list`";

export function registerLab(program: Command): void {
  const lab = program.command('lab').description('work through the course, or teach it');
  const command = (name: string, description: string): Command =>
    lab.command(name).description(description).addOption(jsonOption());

  command('list', 'list the labs').action(list);
  command('new', 'make a folder with a handout and a starter')
    .argument('<id>', idHelp)
    .argument('<dir>', 'a new or empty folder')
    .action(create);
  command('grade', 'grade a solution, and show how it loses money')
    .argument('[dir]', 'a folder from `lab new`', '.')
    .option('--watch', 'grade again at every save, and explain only the first failure')
    .option('--traces <dir>', 'also write each failure there, as a web page and as a trace file')
    .option('--lab <id>', 'grade as this lab, whatever lab.json says')
    .addOption(seedsOption())
    .action(gradeFolder);
  command('grade-class', 'grade a folder of submissions into a CSV')
    .argument('<id>', idHelp)
    .argument('<dir>', 'holds a folder or a .ts file for each student')
    .option('--out <file>', 'the CSV to write (default: ID-grades.csv)')
    .addOption(seedsOption())
    .action(gradeSubmissions);
  command('autograder', 'build a Gradescope autograder')
    .argument('<id>', idHelp)
    .option('--out <file>', 'the zip to write (default: ID-autograder.zip)')
    .addOption(seedsOption())
    .action(buildAutograder);
}

function seedsOption(): Option {
  return new Option('--seeds <list>', 'extra seeds for the simulator, such as 17,4242').argParser((typed) => {
    const seeds = [...new Set(typed.split(',').map((seed) => wholeNumber(0, 2 ** 32 - 1)(seed.trim())))];
    if (seeds.length > labLimits.extraSeeds) throw new InvalidArgumentError(`Give at most ${labLimits.extraSeeds}.`);
    return seeds;
  });
}

function list(options: JsonOptions): void {
  const rows = labs.map(({ id, title }) => ({ id, title }));
  printResult(options, rows, () => {
    const cells = rows.map(({ id, title }, index) => [index + 1, id, title]);
    return `${table(['', 'ID', 'Lab'], cells)}\n\nStart one with: queuebank lab new ID DIR`;
  });
}

async function create(typed: string, directory: string, options: JsonOptions): Promise<void> {
  const { newFolder } = await import('../../labs/folders/new-folder.ts');
  const lab = findLab(typed);
  await newFolder(lab, directory);
  const made = {
    id: lab.id,
    title: lab.title,
    handout: join(directory, 'README.md'),
    solution: join(directory, 'solution.ts'),
  };
  const argument = /^[\w./\\:-]+$/.test(directory) ? directory : JSON.stringify(directory);
  const lines = [
    lab.title,
    `  Read   ${made.handout}`,
    `  Edit   ${made.solution}`,
    `  Check  queuebank lab grade ${argument} --watch`,
  ];
  printResult(options, made, () => lines.map(terminalSafe).join('\n'));
}

async function gradeFolder(directory: string, options: GradeOptions): Promise<void> {
  const { openFolder } = await import('../../labs/folders/read-folder.ts');
  const folder = await openFolder(directory, options.lab);
  if (!options.watch) return gradeOnce(folder, options);
  const { watchSolution } = await import('../../labs/folders/watch-solution.ts');
  watchSolution(folder.solutionPath, async () => {
    if (!options.json) console.clear();
    await gradeOnce(folder, options).catch(reportFailure);
    printNote(`Watching ${folder.solutionPath}. Press Ctrl+C to stop.`);
  });
}

async function gradeOnce({ lab, solutionPath }: LabFolder, options: GradeOptions): Promise<void> {
  const { readSolution } = await import('../../labs/folders/read-folder.ts');
  const { grade } = await import('../../labs/grading/grade.ts');
  const { describeGrade } = await import('../output/grade.ts');
  const { results, traces } = await grade({
    labId: lab.id,
    source: await readSolution(solutionPath),
    seeds: options.seeds ?? [],
  });
  printResult(options, results, () => describeGrade(lab.title, results, options.watch));
  if (options.traces) await writeTraces(options.traces, traces);
  failUnless(results.tests.every((test) => test.status === 'passed'));
}

async function writeTraces(directory: string, traces: Grade['traces']): Promise<void> {
  const { traceHtml } = await import('../../../shared/sim/diagrams/html.ts');
  await mkdir(directory, { recursive: true }).catch(cannotWrite(directory));
  for (const [index, trace] of Object.entries(traces)) {
    const path = join(directory, `check-${Number(index) + 1}`);
    await writeFile(`${path}.html`, traceHtml(trace)).catch(cannotWrite(directory));
    await writeFile(`${path}.json`, JSON.stringify(trace)).catch(cannotWrite(directory));
    printNote(`Wrote ${path}.html and ${path}.json`);
  }
}

async function gradeSubmissions(typed: string, directory: string, options: FileOptions): Promise<void> {
  const { classCsv, gradeClass } = await import('../../labs/instructors/grade-class.ts');
  const { id } = findLab(typed);
  const progress = new ProgressLine();
  const graded = await gradeClass(id, directory, options.seeds ?? [], (done, total) =>
    progress.update(progressBar(done, total)),
  );
  progress.clear();
  const rows = graded.map(({ submission, score }) => [terminalSafe(submission), score]);
  printResult(options, graded, () => table(['Submission', 'Score'], rows));
  const file = options.out ?? `${id}-grades.csv`;
  await writeFile(file, classCsv(id, graded)).catch(cannotWrite(file));
  if (!options.json) print(terminalSafe(`Wrote ${plural(graded.length, 'grade')} to ${file}`));
}

async function buildAutograder(typed: string, options: FileOptions): Promise<void> {
  const { autograderZip } = await import('../../labs/instructors/autograder.ts');
  const { id } = findLab(typed);
  const { out: file = `${id}-autograder.zip`, seeds = [] } = options;
  await writeFile(file, autograderZip(id, seeds)).catch(cannotWrite(file));
  printResult(options, { id, file, seeds }, () =>
    terminalSafe(`Wrote ${file}. Upload it to an assignment of 100 points.`),
  );
}

function cannotWrite(path: string): (error: NodeJS.ErrnoException) => never {
  return ({ code }) => {
    throw new Refusal(`Cannot write ${path}: ${code === 'ENOENT' ? 'its folder does not exist' : code}.`);
  };
}

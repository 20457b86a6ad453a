import { type Command, InvalidArgumentError, Option } from 'commander';
import { labLimits } from '../../labs/lab-limits.ts';
import { labs, languages, programLabs } from '../../labs/labs.ts';
import { type JsonOptions, jsonOption, wholeNumber } from '../options.ts';
import { printResult } from '../output/print.ts';
import { table } from '../output/table.ts';

const idHelp = "the lab's id or number, from `lab list`, or the folder of an instructor's own";

export function registerLab(program: Command): void {
  const lab = program.command('lab').description('work through the course, or teach it');
  const command = (name: string, description: string): Command =>
    lab.command(name).description(description).addOption(jsonOption());

  command('list', 'list the labs').action(list);
  command('new', 'make a folder with a handout and a starter')
    .argument('<id>', idHelp)
    .argument('<dir>', 'a new or empty folder')
    .addOption(new Option('--language <name>', 'for labs 9 to 11 (default: typescript)').choices(languages))
    .option('--no-hints', 'leave the hints out of the handout')
    .action(async (id, directory, options) => (await import('../lab/run-new.ts')).runNew(id, directory, options));
  command('grade', 'grade a solution, and show how it loses money')
    .argument('[path]', 'a folder from `lab new`, or a .ts file', '.')
    .option('--watch', 'grade again at every save, and explain only the first failure')
    .option('--traces <dir>', 'also write each failure there, as a web page and as a trace file')
    .option('--lab <id>', 'grade as this lab, whatever lab.json says')
    .option('--check <number>', 'for labs 9 to 11: run only this check', wholeNumber(1, 99))
    .addOption(
      new Option('--backend <name>', 'for labs 9 to 11 (default: servers, if PostgreSQL is installed)').choices([
        'servers',
        'embedded',
      ]),
    )
    .addOption(isolationOption('bubblewrap where it works'))
    .addOption(seedsOption())
    .action(async (path, options) => (await import('../lab/run-grade.ts')).runGrade(path, options));
  command('run', 'start a program of labs 9 to 11 on a fresh database, to try it by hand')
    .argument('[dir]', 'a folder from `lab new`', '.')
    .action(async (path, options) => (await import('../lab/run-program.ts')).runProgram(path, options));
  command('grade-class', 'grade a class into a CSV, with a file of feedback for each student')
    .argument('<id>', idHelp)
    .argument('<path>', "Canvas's or Moodle's zip, or a folder with a file, zip or folder for each student")
    .option('--out <file>', 'the CSV to write (default: ID-grades.csv)')
    .option('--feedback <dir>', 'the folder for the feedback (default: ID-feedback, beside the CSV)')
    .option('--groups', 'groups handed these in, whatever their names')
    .option('--no-groups', 'single students did, whatever their names')
    .addOption(isolationOption('bubblewrap'))
    .addOption(seedsOption())
    .action(async (id, directory, options) =>
      (await import('../lab/run-grade-class.ts')).runGradeClass(id, directory, options),
    );
  command('autograder', 'build a Gradescope autograder')
    .argument('<id>', idHelp)
    .option('--out <file>', 'the zip to write (default: ID-autograder.zip)')
    .addOption(seedsOption())
    .action(async (id, options) => (await import('../lab/run-autograder.ts')).runAutograder(id, options));
  command('package', 'write queuebank as one file for students to install')
    .option('--out <file>', 'the file to write (default: queuebank-VERSION.tgz)')
    .option('--no-hints', 'leave the hints out of every handout')
    .action(async (options) => (await import('../lab/run-package.ts')).runPackage(options));
}

function isolationOption(byDefault: string): Option {
  const description = `for labs 9 to 11: what keeps a student's program from your files (default: ${byDefault})`;
  return new Option('--isolation <kind>', description).choices(['bubblewrap', 'user', 'none']);
}

function seedsOption(): Option {
  return new Option('--seeds <list>', 'seeds for other generated work, such as 17,4242').argParser((typed) => {
    const seeds = [...new Set(typed.split(',').map((seed) => wholeNumber(0, 2 ** 32 - 1)(seed.trim())))];
    if (seeds.length > labLimits.extraSeeds) throw new InvalidArgumentError(`Give at most ${labLimits.extraSeeds}.`);
    return seeds;
  });
}

function list(options: JsonOptions): void {
  const rows = [
    ...labs.map(({ id, title }) => ({ id, title, languages: ['typescript'] })),
    ...programLabs.map((lab) => ({ ...lab, languages })),
  ];
  printResult(options, rows, () => {
    const cells = rows.map((lab, index) => [index + 1, lab.id, lab.title, lab.languages.join(', ')]);
    return `${table(['', 'ID', 'Lab', 'Languages'], cells)}\n\nStart one with: queuebank lab new ID DIR`;
  });
}

import { type Command, Option } from 'commander';
import { crashFaults } from '../../crash-test/definition/definition.ts';
import type { CrashTestCommandOptions } from '../crash-test/run-crash-test.ts';
import { jsonOption, someOf, wholeNumber } from '../options.ts';
import { outOption } from '../simulation/options.ts';

const example = `
The file names a worker, its tables and some work:

  worker: node worker.js
  setup: schema.sql
  jobs: [{ queue: payments, name: debit, data: { id: p1, cents: 1000 }, options: { attempts: 5 } }]

The worker must connect to DATABASE_URL and REDIS_URL. Work may also be "requests" to a worker that listens on PORT,
or "send", a command. With none of the three, the worker finds its own work. --init writes a first file.

Exit status: 0 passed, 1 failed, 2 the test could not be run, 3 undecided.`;

export function registerCrashTest(program: Command): void {
  program
    .command('crash-test')
    .description('kill your own worker at every step, and see whether work is lost or done twice')
    .argument('[file]', 'the test, in YAML', 'crash-test.yaml')
    .option('--init', 'write a first file for the project in its folder, and run nothing')
    .addOption(
      new Option('--faults <kinds>', `some of ${crashFaults.join(',')}, in place of the file's`).argParser(
        someOf(crashFaults),
      ),
    )
    .option('--all', 'after a failure, go on to find one of each kind of fault')
    .option('--replay <run>', 'make only this run, as a report spells it')
    .addOption(
      new Option('--debug [port]', 'with --replay: show output live, set no time limit, and let a debugger attach')
        .preset('9229')
        .argParser(wholeNumber(1, 65_535)),
    )
    .option('--junit <file>', 'also write a JUnit report')
    .option(
      '--parallel <n>',
      'runs at once (default: up to 8, by the cores and by how much the worker waits)',
      wholeNumber(1, 32),
    )
    .option('--max-runs <n>', 'stop after this many runs', wholeNumber(1))
    .option('--max-time <seconds>', 'stop after this long (default: 900)', wholeNumber(1, 86_400))
    .option('--inside-queue', "also kill between a queue's taking a message and its noting that it has")
    .option('--unconfined', 'run with no sandbox, so that the worker can reach whatever you can')
    .addOption(
      new Option('--backend <kind>', 'where PostgreSQL and Redis come from (default: the first that works)').choices([
        'servers',
        'containers',
        'embedded',
      ]),
    )
    .addOption(outOption())
    .addOption(jsonOption())
    .addHelpText('after', example)
    .action(async (file: string, options: CrashTestCommandOptions) => {
      if (options.init) await (await import('../crash-test/first-file.ts')).writeFirstFile(file);
      else await (await import('../crash-test/run-crash-test.ts')).runCrashTest(file, options);
    });
}

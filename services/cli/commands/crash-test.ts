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
or "send", a command. Other keys: expect, ignore, outside, disregard, env, afterKill, faults, depth, timeout.`;

export function registerCrashTest(program: Command): void {
  program
    .command('crash-test')
    .description('kill your own worker at every step, and see whether work is lost or done twice')
    .argument('<file>', 'the test, in YAML')
    .addOption(
      new Option('--faults <kinds>', `some of ${crashFaults.join(',')}, in place of the file's`).argParser(
        someOf(crashFaults),
      ),
    )
    .option('--all', 'after a failure, go on to find one of each kind of fault')
    .option('--replay <run>', 'make only this run, as a report spells it')
    .option('--parallel <n>', 'runs at once (default: two for each core, at most 8)', wholeNumber(1, 32))
    .option('--max-runs <n>', 'stop after this many runs', wholeNumber(1))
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
      await (await import('../crash-test/run-crash-test.ts')).runCrashTest(file, options);
    });
}

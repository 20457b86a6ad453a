import { type Command, InvalidArgumentError, Option } from 'commander';
import { dataOption, defaultPort, seconds, wholeNumber } from '../options.ts';
import type { UpOptions } from '../up/run-up.ts';

/** Checks `--name`. The name becomes part of each database's name, which PostgreSQL cuts off at 63 bytes. */
function networkName(typed: string): string {
  if (/^[\w-]{1,32}$/.test(typed)) return typed.toLowerCase();
  throw new InvalidArgumentError('It must be 1 to 32 letters, digits, hyphens or underscores.');
}

export function registerUp(program: Command): void {
  program
    .command('up')
    .description('run a network in the foreground, until Ctrl-C')
    .option('--port <port>', "the console's port; 0 picks a free one", wholeNumber(0, 65_535), defaultPort)
    .addOption(dataOption())
    .option('--config <file>', 'a network file (default: the network that the data was made with)')
    .option('--demo', 'narrate one transfer, then keep a gentle stream going')
    .addOption(
      new Option(
        '--lab <dir>',
        "run a lab's solution in the nodes, on throw-away data unless --data is given",
      ).conflicts('postgres'),
    )
    .addOption(
      new Option('--servers', "start a private PostgreSQL and Redis from this machine's binaries").conflicts([
        'postgres',
        'redis',
      ]),
    )
    .addOption(new Option('--postgres <url>', 'use your own PostgreSQL; needs --redis').env('QUEUEBANK_POSTGRES_URL'))
    .addOption(new Option('--redis <url>', 'use your own Redis; needs --postgres').env('QUEUEBANK_REDIS_URL'))
    .option('--name <name>', 'give the network databases and queues of its own on those servers', networkName)
    .option('--wait <seconds>', 'how long your own PostgreSQL may take to answer', seconds, 20)
    .option('--host <host>', 'where the console listens; anything but loopback needs --token', '127.0.0.1')
    .addOption(new Option('--token <token>', 'require this of every caller').env('QUEUEBANK_TOKEN'))
    .addOption(
      new Option('--log-level <level>', "how much goes in the nodes' log")
        .choices(['error', 'warn', 'info', 'debug'])
        .default('info'),
    )
    .action(async (options: UpOptions, command: Command) => {
      const { runUp } = await import('../up/run-up.ts');
      await runUp({ ...options, dataGiven: command.getOptionValueSource('data') !== 'default' });
    });
}

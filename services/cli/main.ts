#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import { registerAccounts } from './commands/accounts.ts';
import { registerAudit } from './commands/audit.ts';
import { registerChaos } from './commands/chaos.ts';
import { registerContainer } from './commands/container.ts';
import { registerCrashTest } from './commands/crash-test.ts';
import { registerExplore } from './commands/explore.ts';
import { registerFault } from './commands/fault.ts';
import { registerLab } from './commands/lab.ts';
import { registerRebuild } from './commands/rebuild.ts';
import { registerReset } from './commands/reset.ts';
import { registerRun } from './commands/run.ts';
import { registerSim } from './commands/sim.ts';
import { registerSite } from './commands/site.ts';
import { registerStatement } from './commands/statement.ts';
import { registerStatus } from './commands/status.ts';
import { registerTrace } from './commands/trace.ts';
import { registerTransfer } from './commands/transfer.ts';
import { registerTransfers } from './commands/transfers.ts';
import { registerUp } from './commands/up.ts';
import { registerWithdraw } from './commands/withdraw.ts';
import { exitStatus, reportFailure } from './exit-status.ts';
import { terminalSafe } from './output/text.ts';

// Each command imports its heavy dependencies only when it runs, so that the other commands start fast.
const commands: ((program: Command) => void)[] = [
  // The order here is the order in which --help lists the commands.
  registerUp,
  registerTransfer,
  registerWithdraw,
  registerStatus,
  registerAudit,
  registerFault,
  registerTransfers,
  registerTrace,
  registerStatement,
  registerAccounts,
  registerRun,
  registerChaos,
  registerCrashTest,
  registerSim,
  registerExplore,
  registerRebuild,
  registerReset,
  registerContainer,
  registerLab,
  registerSite,
];

const { version, description } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));

const program = new Command('queuebank')
  .description(description)
  .version(version)
  .addHelpText('after', '\nExit status: 0 all well, 1 a check failed or a request was refused, 2 wrong usage or input.')
  .configureOutput({ outputError: (text, write) => write(`${terminalSafe(text.trim().replaceAll('\n', ' '))}\n`) })
  .exitOverride();
for (const register of commands) register(program);

// A broken pipe is no error: a program such as `head` may stop reading before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? (process.exitCode ?? exitStatus.ok) : reportFailure(error));
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}

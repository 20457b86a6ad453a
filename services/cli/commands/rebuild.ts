import type { Command } from 'commander';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { printResult } from '../output/print.ts';
import { plural } from '../output/text.ts';

export function registerRebuild(program: Command): void {
  clientCommand(program, 'rebuild')
    .description("bring a bank that has lost commits forward, from the clearing bank's outbox")
    .argument('<bank>', 'a bank whose database was restored from a backup, or is missing')
    .action(async (bank: string, options: ConnectOptions) => {
      const rebuilt = await connect(options).rebuild(bank);
      const done = `Bank ${rebuilt.bank} has processed ${plural(rebuilt.replayed, 'message')} again, with the same outcomes.`;
      printResult(options, rebuilt, () => `${done} Its link has resumed. Check with "queuebank audit".`);
    });
}

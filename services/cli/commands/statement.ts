import type { Command } from 'commander';
import type { StatementView } from '../../../shared/api/accounts.ts';
import { limits } from '../../../shared/model/limits.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { wholeNumber } from '../options.ts';
import { printResult } from '../output/print.ts';
import { table } from '../output/table.ts';
import { terminalSafe } from '../output/text.ts';

interface StatementOptions extends ConnectOptions {
  readonly limit: number;
  readonly after?: number;
  readonly newest?: boolean;
}

export function registerStatement(program: Command): void {
  clientCommand(program, 'statement')
    .description("list an account's entries with running balances")
    .argument('<account>')
    .option('--limit <count>', 'entries on a page', wholeNumber(1, limits.maxStatementPage), 100)
    .option('--after <position>', 'go on from the page that ended here', wholeNumber())
    .option('--newest', 'start with the newest entry')
    .action(async (account: string, options: StatementOptions) => {
      const { limit, after, newest } = options;
      const page = await connect(options).statement(account, { limit, after, order: newest ? 'newest' : 'oldest' });
      printResult(options, page, describeStatement);
    });
}

function describeStatement({ account, opening, entries, next }: StatementView): string {
  const heading = `${terminalSafe(account)}, opened with ${opening}`;
  if (entries.length === 0) return `${heading}. No entries.`;
  const rows = entries.map(({ at, kind, reference, counterparty = '', amount, balance, memo = '' }) =>
    [at, kind, reference, counterparty, amount, balance, memo].map(terminalSafe),
  );
  const more = next === null ? [] : [`For the next page, add --after ${next}`];
  return [
    heading,
    '',
    table(['Time', 'Kind', 'Reference', 'Counterparty', 'Amount', 'Balance', 'Memo'], rows),
    ...more,
  ].join('\n');
}

import type { Command } from 'commander';
import type { AccountListView } from '../../../shared/api/accounts.ts';
import { quote } from '../../../shared/api/suggest.ts';
import { readTypedAmount } from '../../../shared/input/typed-amount.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { limits } from '../../../shared/model/limits.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { wholeNumber } from '../options.ts';
import { describeAccount } from '../output/outcome.ts';
import { printResult } from '../output/print.ts';
import { table } from '../output/table.ts';
import { terminalSafe } from '../output/text.ts';

interface ListOptions extends ConnectOptions {
  readonly bank?: string;
  readonly internal?: boolean;
  readonly limit: number;
  readonly after?: string;
}

export function registerAccounts(program: Command): void {
  clientCommand(program, 'accounts')
    .description('list accounts and their balances')
    .option('--bank <bank>', 'only those at this bank')
    .option('--internal', 'also holding, income and cash accounts')
    .option('--limit <count>', 'accounts on a page', wholeNumber(1, limits.maxStatementPage), 100)
    .option('--after <account>', 'go on from the page that ended here')
    .action(async (options: ListOptions) => {
      const { bank, internal, limit, after } = options;
      printResult(options, await connect(options).accounts({ bank, internal, limit, after }), describeAccounts);
    });

  clientCommand(program, 'balance')
    .description('show one account')
    .argument('<account>')
    .action(async (id: string, options: ConnectOptions) => {
      printResult(options, await connect(options).account(id), describeAccount);
    });

  clientCommand(program, 'open')
    .description('open an account')
    .argument('<account>', 'its id, which can never be used again')
    .argument('<bank>')
    .argument('[balance]', 'the opening balance', '0')
    .option('--overdraft', 'let it go below zero')
    .action(async (id: string, bank: string, typed: string, options: ConnectOptions & { overdraft?: boolean }) => {
      const opening = { id, bank, balance: parseBalance(typed), overdraft: options.overdraft };
      printResult(options, await connect(options).openAccount(opening), describeAccount);
    });

  clientCommand(program, 'close')
    .description('close an account for good; it keeps its balance')
    .argument('<account>')
    .action(async (id: string, options: ConnectOptions) => {
      const client = connect(options);
      await client.closeAccount(id);
      printResult(options, await client.account(id), describeAccount);
    });
}

function parseBalance(typed: string): string {
  const reading = readTypedAmount(typed);
  if ('problem' in reading) throw new UsageError(`The balance ${quote(typed)} ${reading.problem}.`);
  return formatCents(reading.cents);
}

function describeAccounts({ accounts, next }: AccountListView): string {
  const rows = accounts.map(({ id, bank, balance, overdraft, closed, internal }) => {
    const notes = [overdraft && 'overdraft', closed && 'closed', internal && 'internal', !balance && 'balance unknown'];
    return [id, bank, balance ?? '', notes.filter(Boolean).join(', ')].map(terminalSafe);
  });
  const more = next === null ? [] : [`For the next page, add --after ${terminalSafe(next)}`];
  return [table(['Account', 'Bank', 'Balance', 'Notes'], rows), ...more].join('\n');
}

import { type Command, Option } from 'commander';
import type { TransferListView } from '../../../shared/api/transfers.ts';
import { limits } from '../../../shared/model/limits.ts';
import type { TransferStatus } from '../../../shared/model/records.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { wholeNumber } from '../options.ts';
import { printResult } from '../output/print.ts';
import { table } from '../output/table.ts';
import { terminalSafe } from '../output/text.ts';

interface TransfersOptions extends ConnectOptions {
  readonly status?: TransferStatus;
  readonly account?: string;
  readonly limit: number;
  readonly after?: number;
  readonly newest?: boolean;
}

export function registerTransfers(program: Command): void {
  const statuses: TransferStatus[] = ['pending', 'settled', 'refused', 'returned'];
  clientCommand(program, 'transfers')
    .description('list transfers, such as those that are still pending')
    .addOption(new Option('--status <status>', 'only those with this status').choices(statuses))
    .option('--account <account>', 'only those from or to this account')
    .option('--limit <count>', 'transfers on a page', wholeNumber(1, limits.maxStatementPage), 100)
    .option('--after <position>', 'go on from the page that ended here', wholeNumber())
    .option('--newest', 'start with the newest transfer')
    .action(async (options: TransfersOptions) => {
      const { status, account, limit, after, newest } = options;
      const page = await connect(options).transfers({
        status,
        account,
        limit,
        after,
        order: newest ? 'newest' : 'oldest',
      });
      printResult(options, page, () => describeTransfers(page, options));
    });
}

function describeTransfers({ transfers, next }: TransferListView, options: TransfersOptions): string {
  if (transfers.length === 0) return describeNone(options);
  const rows = transfers.map(({ at, id, from, to, amount, route, status, reason, memo = '' }) =>
    [at, id, from, to, amount, route, reason ? `${status} (${reason})` : status, memo].map(terminalSafe),
  );
  const headings = ['Accepted', 'Key', 'From', 'To', 'Amount', 'Route', 'Status', 'Memo'];
  const more = next === null ? [] : [`For the next page, add --after ${next}`];
  return [table(headings, rows), ...more].join('\n');
}

/** The sentence for an empty list. It repeats the search, since other transfers may exist. */
function describeNone({ after, status, account }: TransfersOptions): string {
  const words = ['No', after !== undefined && 'more', status, 'transfers', account && `from or to ${account}`];
  return `${words.filter(Boolean).join(' ')}.`;
}

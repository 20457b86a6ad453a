import type { RecentTransfer } from '../../../shared/api/live.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { ConsoleContext } from '../context.ts';

/** Newest first. */
export async function readRecentTransfers(
  { control, databases }: ConsoleContext,
  count: number,
): Promise<RecentTransfer[]> {
  const { clearing } = control.definition;
  // With the bounds as values, the planner sees how few rows they hold and uses the index.
  const [node] = await databases.query<{ last: number }>(clearing, 'SELECT transfer_count::float8 AS last FROM node');
  const last = node?.last ?? 0;
  const rows = await databases.query<RecentTransfer>(
    clearing,
    `SELECT id, payer AS "from", payee AS "to", amount::text FROM transfers
     WHERE position > $1 AND position <= $2 ORDER BY position DESC`,
    [last - count, last],
  );
  return rows.map((row) => ({ ...row, amount: formatCents(BigInt(row.amount)) }));
}

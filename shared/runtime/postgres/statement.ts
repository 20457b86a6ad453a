import type { AccountId } from '../../model/network.ts';
import type { Entry } from '../../model/records.ts';
import type { Query } from './database.ts';

export interface StatementPage {
  readonly order: 'oldest' | 'newest';
  readonly after?: number | undefined;
  readonly limit: number;
}

export type DatedEntry = Omit<Entry, 'account'> & { readonly at: Date };

const entries = 'SELECT position, at, kind, reference, amount, balance FROM entries WHERE account = $1';
const pages = {
  oldest: `${entries} AND position > coalesce($2::bigint, 0) ORDER BY position LIMIT $3`,
  newest: `${entries} AND position < coalesce($2::bigint, 9223372036854775807) ORDER BY position DESC LIMIT $3`,
};

/** Pages by position, so a late page costs the same as the first. */
export async function loadEntries(query: Query, account: AccountId, page: StatementPage): Promise<DatedEntry[]> {
  type Row = Omit<DatedEntry, 'position' | 'amount' | 'balance'> & Record<'position' | 'amount' | 'balance', string>;
  const rows = await query<Row>(pages[page.order], [account, page.after, page.limit]);
  return rows.map((row) => ({
    ...row,
    position: Number(row.position),
    amount: BigInt(row.amount),
    balance: BigInt(row.balance),
  }));
}

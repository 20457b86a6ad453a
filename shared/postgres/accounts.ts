import type { AccountId, NodeId } from '../model/network.ts';
import type { Entry, Listing } from '../model/records.ts';
import type { Query } from './database.ts';
import { entryOf, type Stored } from './load.ts';

// Queries for lists of accounts and for statements. They page by key, not OFFSET, so late pages are as fast as early.

const directoryPage = `
  SELECT id, bank, overdraft, closed, opening, internal FROM directory
  WHERE id > $1 AND ($2::text IS NULL OR bank = $2) AND ($3 OR NOT internal) ORDER BY id LIMIT $4`;

type DirectoryLine = Omit<Listing, 'paidOffline'>;

export async function readDirectory(
  query: Query,
  page: { after: AccountId; bank: NodeId | undefined; internal: boolean; limit: number },
): Promise<DirectoryLine[]> {
  const { after, bank = null, internal, limit } = page;
  const rows = await query<Stored<DirectoryLine>>(directoryPage, [after, bank, internal, limit]);
  return rows.map((row) => ({ ...row, opening: BigInt(row.opening) }));
}

// Finds account ids to suggest for a mistyped one. Half come from the start of the directory, and half from around the
// typed id.
const similarIds = `
  (SELECT id FROM directory WHERE NOT internal ORDER BY id LIMIT 200)
  UNION (SELECT id FROM directory WHERE NOT internal AND id >= $1 ORDER BY id LIMIT 100)
  UNION (SELECT id FROM directory WHERE NOT internal AND id < $1 ORDER BY id DESC LIMIT 100)
  ORDER BY id`;

export async function similarAccounts(query: Query, typed: string): Promise<AccountId[]> {
  return (await query<{ id: AccountId }>(similarIds, [typed])).map(({ id }) => id);
}

// The row comparison forces the account's index. With `account = $1`, the planner may scan all entries by position.
const statementPage = {
  oldest: `
    SELECT position::float8, account, kind, reference, amount, round(balance) AS balance, to_json(at) AS at FROM entries
    WHERE (account, position) > ($1, $2) AND account <= $1 ORDER BY account, entries.position LIMIT $3`,
  newest: `
    SELECT position::float8, account, kind, reference, amount, round(balance) AS balance, to_json(at) AS at FROM entries
    WHERE (account, position) < ($1, $2) AND account >= $1 ORDER BY account DESC, entries.position DESC LIMIT $3`,
};

/** Which page to read of a list whose rows are numbered by `position`. */
export interface Page {
  readonly order: 'oldest' | 'newest';
  readonly after?: number | undefined;
  readonly limit: number;
}

export function startOf({ order, after }: Page): number {
  return after ?? (order === 'oldest' ? 0 : Number.MAX_SAFE_INTEGER);
}

export async function readStatement(query: Query, account: AccountId, page: Page): Promise<(Entry & { at: Date })[]> {
  const values = [account, startOf(page), page.limit];
  const rows = await query<Stored<Entry> & { at: string }>(statementPage[page.order], values);
  return rows.map((row) => ({ ...entryOf(row), at: new Date(row.at) }));
}

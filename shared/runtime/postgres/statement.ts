import type { AccountId } from '../../model/network.ts';
import type { Entry } from '../../model/records.ts';
import type { Query } from './database.ts';
import { type Posting, unpackEntries } from './postings.ts';

export interface StatementPage {
  readonly order: 'oldest' | 'newest';
  readonly after?: number | undefined;
  readonly limit: number;
}

export type DatedEntry = Omit<Entry, 'account'> & { readonly at: Date };

const postings = `
  SELECT account, first_position::float8 AS "firstPosition", last_position::float8 AS "lastPosition", lines, at
  FROM postings WHERE account = $1`;

const oldestFirst = `${postings} AND last_position > $2 ORDER BY last_position LIMIT $3`;

/** Starts from the posting that holds position $2, which may end beyond it. */
const newestFirst = `${postings} AND first_position <= $2
  AND last_position <= coalesce((SELECT min(last_position) FROM postings WHERE account = $1 AND last_position >= $2), $2)
  ORDER BY last_position DESC LIMIT $3`;

/** Pages by position, so a late page costs the same as the first. */
export async function loadEntries(query: Query, account: AccountId, page: StatementPage): Promise<DatedEntry[]> {
  const oldest = page.order === 'oldest';
  const bound = oldest ? (page.after ?? 0) : (page.after ?? Number.MAX_SAFE_INTEGER) - 1;
  const rows = await query<Posting & { at: Date }>(oldest ? oldestFirst : newestFirst, [account, bound, page.limit]);
  const entries: DatedEntry[] = [];
  for (const posting of rows) {
    if (entries.length >= page.limit) break;
    const wanted = oldest ? unpackEntries(posting, bound) : unpackEntries(posting, 0, bound).reverse();
    for (const { account: _account, ...entry } of wanted) entries.push({ ...entry, at: posting.at });
  }
  return entries.slice(0, page.limit);
}

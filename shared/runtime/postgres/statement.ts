import type { AccountId } from '../../model/network.ts';
import type { Entry } from '../../model/records.ts';
import type { Query } from './database.ts';
import { entriesPerBookmark, entryOf, maxLines } from './postings.ts';

export interface StatementPage {
  readonly order: 'oldest' | 'newest';
  readonly after?: number | undefined;
  readonly limit: number;
}

export type DatedEntry = Omit<Entry, 'account'> & { readonly at: Date };

/** An entry that the chain leads to is not there, or is not the account's. */
export class BrokenChain extends Error {}

/** Pages by position, so a late page costs the same as the first. */
export async function loadEntries(query: Query, account: AccountId, page: StatementPage): Promise<DatedEntry[]> {
  const { order, after, limit } = page;
  if (order === 'newest') {
    const through = (after ?? Number.MAX_SAFE_INTEGER) - 1;
    return walkBack(query, account, { from: through, skip: 0, above: 0, through, limit });
  }
  // A chain leads only backwards. So jump about a page ahead, and walk back to here.
  const entries: DatedEntry[] = [];
  while (entries.length < limit) {
    const above = entries.at(-1)?.position ?? after ?? 0;
    const skip = Math.floor((limit - entries.length) / entriesPerBookmark);
    const stretch = await walkBack(query, account, { from: above + 1, skip, above });
    if (stretch.length === 0) break;
    for (const entry of stretch.reverse().slice(0, limit - entries.length)) entries.push(entry);
  }
  return entries;
}

interface Walk {
  /** It starts at the first bookmark from this position on, or at the account's last entry if there is none. */
  readonly from: number;
  /** Bookmarks to pass over first. */
  readonly skip: number;
  /** It ends before this position. */
  readonly above: number;
  /** Later entries are walked over, but left out. */
  readonly through?: number;
  readonly limit?: number;
}

/** A step that finds no entry of the account has no line, and is the last. */
const chain = `
  WITH RECURSIVE chain (position, line, at, previous) AS (
    SELECT NULL::bigint, '', NULL::timestamptz, coalesce(
             (SELECT position FROM bookmarks WHERE account = $1 AND position >= $2 ORDER BY position OFFSET $3 LIMIT 1),
             last_entry)
    FROM accounts WHERE id = $1
    UNION ALL
    SELECT chain.previous, step.line, step.at, step.previous FROM chain LEFT JOIN LATERAL (
      SELECT line, at, substring(split_part(line, ' ', 5) FROM '^[0-9]{1,18}$')::bigint AS previous
      FROM (SELECT split_part(lines, chr(10), (chain.previous - first_position + 1)::int) AS line, at FROM postings
            WHERE last_position >= chain.previous AND last_position < chain.previous + ${maxLines}
              AND first_position <= chain.previous
            ORDER BY last_position LIMIT 1) posting
      WHERE starts_with(line, $1 || ' ')
    ) step ON step.previous < chain.previous
    WHERE chain.previous > $4
  )
  SELECT position::float8, line, at FROM chain WHERE position <= $5 OR line IS NULL LIMIT $6`;

/** Newest first. */
async function walkBack(query: Query, account: AccountId, walk: Walk): Promise<DatedEntry[]> {
  const { from, skip, above, through = Number.MAX_SAFE_INTEGER, limit = null } = walk;
  type Step = { position: number; line: string | null; at: Date };
  const steps = await query<Step>(chain, [account, from, skip, above, through, limit]);
  return steps.map(({ position, line, at }) => {
    const entry = entryOf(line ?? '', position);
    if (!entry) throw new BrokenChain(`Entry ${position} of ${account} is missing or damaged.`);
    const { kind, reference, amount, balance } = entry;
    return { position, kind, reference, amount, balance, at };
  });
}

import type { AccountId } from '../model/network.ts';
import type { Entry, TransferStatus } from '../model/records.ts';
import { type Page, startOf } from './accounts.ts';
import type { Query } from './database.ts';

// Finding transfers at the clearing bank. Each statement gives the next $2 positions after position $1.

const ofAnyone = {
  oldest: 'SELECT position FROM transfers WHERE position > $1 ORDER BY position LIMIT $2',
  newest: 'SELECT position FROM transfers WHERE position < $1 ORDER BY position DESC LIMIT $2',
};

const ofAccount = {
  oldest: `
    (SELECT position FROM transfers WHERE (payer COLLATE "C", position) > ($3, $1) AND payer COLLATE "C" <= $3
     ORDER BY payer COLLATE "C", position LIMIT $2)
    UNION
    (SELECT position FROM transfers WHERE (payee COLLATE "C", position) > ($3, $1) AND payee COLLATE "C" <= $3
     ORDER BY payee COLLATE "C", position LIMIT $2)
    ORDER BY position LIMIT $2`,
  newest: `
    (SELECT position FROM transfers WHERE (payer COLLATE "C", position) < ($3, $1) AND payer COLLATE "C" >= $3
     ORDER BY payer COLLATE "C" DESC, position DESC LIMIT $2)
    UNION
    (SELECT position FROM transfers WHERE (payee COLLATE "C", position) < ($3, $1) AND payee COLLATE "C" >= $3
     ORDER BY payee COLLATE "C" DESC, position DESC LIMIT $2)
    ORDER BY position DESC LIMIT $2`,
};

const failed = {
  oldest: `
    SELECT position FROM failures WHERE status = $4 AND account = $3 AND position > $1 ORDER BY position LIMIT $2`,
  newest: `
    SELECT position FROM failures WHERE status = $4 AND account = $3 AND position < $1 ORDER BY position DESC LIMIT $2`,
};

// Finds pending transfers from the outbox. Each has a message that its bank has not yet reported as processed (a number
// above `receipt`), or one in the clearing bank's queue to itself. A user's own handlers may drop that message, so
// their pending transfers can be missed. $4 is 1 for the oldest first, and -1 for the newest.
const waiting = `
  SELECT position FROM (
    SELECT DISTINCT position, position * $4 AS place
    FROM links, LATERAL (
      SELECT unnest(transfers) AS position FROM outbox
      WHERE peer = links.peer
        AND last_seq > CASE WHEN links.peer = (SELECT node FROM network_file) THEN nq ELSE receipt END) AS unconfirmed
    WHERE position * $4 > $1::bigint * $4 ORDER BY place) AS candidate
  WHERE $3 = '' OR (SELECT $3 IN (payer, payee) FROM transfers WHERE position = candidate.position LIMIT 1)
  ORDER BY place LIMIT $2`;

// The protocol's `statusOf` in SQL, so that a search can pass over a long history without loading it.
// A test keeps the two equal.
const withStatus = `
  SELECT position, id, at, CASE
    WHEN refusal IS NOT NULL OR step.kind = 'refused' THEN 'refused'
    WHEN step.kind = 'bounced' THEN CASE WHEN step.seq > payer_receipt THEN 'pending' ELSE 'returned' END
    WHEN route = 'holding' THEN CASE WHEN step.kind IS NULL OR step.seq > payee_receipt THEN 'pending' ELSE 'settled' END
    WHEN debit_seq > payer_receipt OR credit_seq > payee_receipt THEN 'pending'
    ELSE 'settled' END AS status
  FROM transfers
  LEFT JOIN LATERAL (
    SELECT kind, seq FROM steps WHERE transfer = id
    ORDER BY kind = 'refused' DESC, kind = 'bounced' DESC LIMIT 1) AS step ON true,
  LATERAL (
    SELECT coalesce(max(receipt) FILTER (WHERE peer = payer_bank), 0) AS payer_receipt,
           coalesce(max(receipt) FILTER (WHERE peer = payee_bank), 0) AS payee_receipt
    FROM links WHERE peer IN (payer_bank, payee_bank)) AS receipts`;

const matchesAt = `
  SELECT position::float8, id, to_json(at) AS at FROM (${withStatus}) AS transfer
  WHERE position = ANY ($1) AND status = coalesce($2, status)`;

/** A search examines twice as many candidates with each statement, up to this many. */
const maxCandidatesPerStatement = 5_000;

export interface TransferSearch extends Page {
  readonly status?: TransferStatus | undefined;
  readonly account?: AccountId | undefined;
}

export interface FoundTransfer {
  readonly position: number;
  readonly id: string;
  readonly at: Date;
}

/** The next transfers that match. There are fewer than `limit` only if no more exist. */
export async function findTransfers(query: Query, search: TransferSearch): Promise<FoundTransfer[]> {
  const found: FoundTransfer[] = [];
  for (let page = search; found.length < search.limit; ) {
    const positions = await findCandidates(query, page);
    const rows = await query<Omit<FoundTransfer, 'at'> & { at: string }>(matchesAt, [positions, search.status ?? null]);
    found.push(...rows.map((row) => ({ ...row, at: new Date(row.at) })));
    if (positions.length < page.limit) break;
    page = { ...search, after: positions.at(-1), limit: Math.min(2 * page.limit, maxCandidatesPerStatement) };
  }
  return found.sort((one, other) => directionOf(search) * (one.position - other.position)).slice(0, search.limit);
}

/** The positions of the next transfers that might match, read from the smallest index that is sure to hold them all. */
async function findCandidates(query: Query, search: TransferSearch): Promise<number[]> {
  const { status, account = '', order, limit } = search;
  const run = async (sql: string, ...more: unknown[]): Promise<number[]> =>
    (await query<{ position: string }>(sql, [startOf(search), limit, ...more])).map(({ position }) => Number(position));
  if (status === 'pending') return run(waiting, account, directionOf(search));
  if (status === 'refused' || status === 'returned') return run(failed[order], account, status);
  return account ? run(ofAccount[order], account) : run(ofAnyone[order]);
}

function directionOf({ order }: Page): number {
  return order === 'oldest' ? 1 : -1;
}

// Counts transfers without reading them all: with the built-in handlers, any that is neither waiting for a bank nor in
// `failures` has settled (finished). A returned transfer counts as pending until its refund is confirmed.
const countsByStatus = `
  WITH waiting AS (
    SELECT DISTINCT unnest(transfers) AS position FROM links JOIN outbox USING (peer)
    WHERE last_seq > CASE WHEN peer = (SELECT node FROM network_file) THEN nq ELSE receipt END),
  failed AS (SELECT status, position FROM failures WHERE status IN ('refused', 'returned') AND account = '')
  SELECT (SELECT transfer_count::float8 FROM node) AS total,
         count(*) FILTER (WHERE status = 'refused')::float8 AS refused,
         count(*) FILTER (WHERE status = 'returned' AND waiting.position IS NULL)::float8 AS returned,
         count(waiting.position) FILTER (WHERE status IS DISTINCT FROM 'refused')::float8 AS pending
  FROM waiting FULL JOIN failed USING (position)`;

/** Counts transfers by status. One that has just finished counts as pending until its whole outbox row is confirmed. */
export async function countTransfers(query: Query): Promise<Record<TransferStatus, number>> {
  const [counts] = await query<Record<'total' | 'pending' | 'refused' | 'returned', number>>(countsByStatus);
  const { total = 0, pending = 0, refused = 0, returned = 0 } = counts ?? {};
  return { pending, settled: total - pending - refused - returned, refused, returned };
}

const postingsOf = 'SELECT reference, account, amount::text FROM entries WHERE reference = ANY ($1)';

/** The entries that one bank has posted for these transfers. */
export async function readPostings(
  query: Query,
  ids: readonly string[],
): Promise<Pick<Entry, 'reference' | 'account' | 'amount'>[]> {
  const rows = await query<Record<'reference' | 'account' | 'amount', string>>(postingsOf, [ids]);
  return rows.map((row) => ({ ...row, amount: BigInt(row.amount) }));
}

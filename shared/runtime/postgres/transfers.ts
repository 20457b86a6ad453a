import type { AccountId } from '../../model/network.ts';
import type { TransferStatus } from '../../model/records.ts';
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

// A pending transfer waits for a message that no receipt covers, or for the clearing bank's queue to itself.
// $4 is 1 for the oldest first, and -1 for the newest.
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

const keysAt = 'SELECT position::float8, id, to_json(at) AS at FROM transfers WHERE position = ANY ($1)';

export interface TransferSearch extends Page {
  readonly status?: TransferStatus | undefined;
  readonly account?: AccountId | undefined;
}

export interface Candidate {
  readonly position: number;
  readonly id: string;
  readonly at: Date;
}

/** The next transfers of the account that may have the status. Whether they do is for the protocol's rule to say. */
export async function findTransfers(query: Query, search: TransferSearch): Promise<Candidate[]> {
  const { status, account = '', order, limit } = search;
  const direction = order === 'oldest' ? 1 : -1;
  const run = (sql: string, ...more: unknown[]): Promise<{ position: string }[]> =>
    query(sql, [startOf(search), limit, ...more]);
  let found: { position: string }[];
  if (status === 'pending') found = await run(waiting, account, direction);
  else if (status === 'refused' || status === 'returned') found = await run(failed[order], account, status);
  else found = await (account ? run(ofAccount[order], account) : run(ofAnyone[order]));

  const rows = await query<Omit<Candidate, 'at'> & { at: string }>(keysAt, [found.map(({ position }) => position)]);
  return rows
    .map((row) => ({ ...row, at: new Date(row.at) }))
    .sort((one, other) => direction * (one.position - other.position));
}

// Whatever neither waits nor has failed is settled. A transfer that is being returned still waits for its refund.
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

/** A few that have just become final may still count as pending, until the rest of their outbox row is confirmed. */
export async function countTransfers(query: Query): Promise<Record<TransferStatus, number>> {
  const [counts] = await query<Record<'total' | 'pending' | 'refused' | 'returned', number>>(countsByStatus);
  const { total = 0, pending = 0, refused = 0, returned = 0 } = counts ?? {};
  return { pending, settled: total - pending - refused - returned, refused, returned };
}

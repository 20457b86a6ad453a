import type { AccountId, NodeId } from '../model/network.ts';
import type { Account, Link } from '../model/records.ts';
import type { Query } from './database.ts';
import { accountOf, type Stored } from './load.ts';

// Reads a node's current queue counters and balances, for the API and the page. Ages are by its database's clock.

const linksAtRest = `
  SELECT peer, head::float8, receipt::float8, nq::float8, skipped::float8, halt_reason AS "haltReason", lost_by AS "lostBy",
         current_setting('transaction_read_only')::boolean AS "readOnly",
         (SELECT (extract(epoch FROM statement_timestamp() - at) * 1000)::float8 FROM processed
          WHERE peer = links.peer AND nq = links.nq) AS "restedMs"
  FROM links`;

export interface LinkRow extends Omit<Link, 'token' | 'haltToken'> {
  /** Whether the whole database is in read-only mode. */
  readonly readOnly: boolean;
  /** How long ago this node last processed a message from the peer. Null if it never has. */
  readonly restedMs: number | null;
}

export function readLinks(query: Query): Promise<LinkRow[]> {
  return query(linksAtRest);
}

const messageAge = `
  SELECT (extract(epoch FROM statement_timestamp() - at) * 1000)::float8 AS "ageMs" FROM outbox
  WHERE peer = $1 AND last_seq >= $2 ORDER BY last_seq LIMIT 1`;

/** How long ago a message was enqueued. */
export async function readAgeMs(query: Query, peer: NodeId, seq: number): Promise<number> {
  const [row] = await query<{ ageMs: number }>(messageAge, [peer, seq]);
  return row?.ageMs ?? 0;
}

// One statement sees one snapshot, so the page shows a balance and the count of processed messages change together.
const figures = `
  SELECT transfer_count::float8 AS "transferCount",
         (SELECT json_agg(link) FROM (SELECT peer, head, nq, skipped FROM links) link) AS links,
         (SELECT json_agg(account ORDER BY id) FROM (
            SELECT id, opening::text, round(balance)::text AS balance, overdraft, closed FROM accounts
            WHERE id = ANY ($1::text[] || ARRAY(SELECT id FROM accounts ORDER BY id LIMIT $2))
          ) account) AS accounts,
         EXISTS (SELECT FROM accounts OFFSET $2) AS "moreAccounts"
  FROM node`;

export interface NodeFigures<Row = Account> {
  readonly transferCount: number;
  readonly links: readonly Pick<Link, 'peer' | 'head' | 'nq' | 'skipped'>[];
  readonly accounts: readonly Row[];
  readonly moreAccounts: boolean;
}

/** Reads a node's counters, the accounts in `named`, and its first `count` accounts by id. */
export async function readFigures(
  query: Query,
  named: readonly AccountId[],
  count: number,
): Promise<NodeFigures | undefined> {
  const [row] = await query<NodeFigures<Stored<Account>>>(figures, [named, count]);
  return row && { ...row, accounts: row.accounts.map(accountOf) };
}

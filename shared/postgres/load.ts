import { type Message, type QueuedMessage, queueStart } from '../model/messages.ts';
import type { Cents } from '../model/money.ts';
import type { NodeId } from '../model/network.ts';
import type { Account, Entry, Listing, Transfer, Withdrawal } from '../model/records.ts';
import type { OutboxQuery, OutboxSlice, ReadSet, Rows } from '../model/store.ts';
import { decodeMessages } from '../runtime/message-codec.ts';
import type { NamedSql, Query } from './database.ts';
import { arrayLiteral } from './save.ts';

// Each query is one statement, so it sees one snapshot. Amounts are sent as text, as JSON numbers would be rounded.
const loadRecords: NamedSql = {
  name: 'load-records',
  text: `
    SELECT node, links,
      (SELECT json_agg(found) FROM (
        SELECT id, opening::text, round(balance)::text AS balance, overdraft, closed
        FROM accounts WHERE id = ANY ($1)) found) AS accounts,
      (SELECT json_agg(found) FROM (
        SELECT id, bank, overdraft, closed, internal, opening::text, paid_offline::text AS "paidOffline"
        FROM directory WHERE id = ANY ($2)) found) AS listings,
      (SELECT json_agg(found) FROM (
        SELECT id, payer AS "from", payee AS "to", amount::text, memo, route, payer_bank AS "payerBank",
               payee_bank AS "payeeBank", refusal, debit_seq AS "debitSeq", credit_seq AS "creditSeq", position
        FROM transfers WHERE id = ANY ($3)) found) AS transfers,
      (SELECT json_agg(found) FROM (
        SELECT transfer, kind, seq, reason FROM steps WHERE transfer = ANY ($4)) found) AS steps,
      (SELECT json_agg(found) FROM (
        SELECT id, atm, bank, account, amount::text, status, mode, reason FROM withdrawals
        WHERE reference = ANY ($5::text[] || ARRAY(SELECT reference FROM withdrawals WHERE $6 AND status = 'asking'))
      ) found) AS withdrawals
    FROM node_and_links`,
};

// The outbox rows that hold messages $2 to $3. Message $2 is needed only for its `token`, which identifies it.
const loadOutbox: NamedSql = {
  name: 'load-outbox',
  text: `
    SELECT node, links,
      (SELECT json_agg(found) FROM (
        SELECT first_seq AS "firstSeq", token, (extract(epoch FROM at) * 1e6)::bigint AS at,
               CASE WHEN least(last_seq, $3) > $2 THEN messages END AS messages
        FROM outbox WHERE peer = $1 AND last_seq >= $2
          AND last_seq <= coalesce((SELECT min(last_seq) FROM outbox WHERE peer = $1 AND last_seq >= $3), $3)
        ORDER BY last_seq) found) AS outbox
    FROM node_and_links`,
};

/** A record as the driver returns it, with its amounts still as strings. */
export type Stored<Row> = { [Field in keyof Row]: Row[Field] extends Cents ? string : Row[Field] };

export interface OutboxRow {
  readonly firstSeq: number;
  readonly token: string;
  readonly at: number;
  readonly messages: string | null;
}

interface Found {
  readonly node: Rows['node'] | null;
  readonly links: Rows['links'] | null;
  readonly accounts: Stored<Account>[] | null;
  readonly listings: Stored<Listing>[] | null;
  readonly transfers: Stored<Transfer>[] | null;
  readonly steps: Rows['steps'] | null;
  readonly withdrawals: Stored<Withdrawal>[] | null;
  readonly outbox: OutboxRow[] | null;
}

async function findRecords(query: Query, readSet: ReadSet): Promise<Partial<Found>> {
  const { accounts = [], listings = [], transfers = [], steps = [], withdrawals = [], asking = false } = readSet;
  const keys = [accounts, listings, transfers, steps, withdrawals].map(arrayLiteral);
  const [found] = await query<Found>(loadRecords, [...keys, asking]);
  return found as Found;
}

async function findOutbox(query: Query, { peer, after, limit }: OutboxQuery): Promise<Partial<Found>> {
  const [found] = await query<Found>(loadOutbox, [peer, after, after + limit]);
  return found as Found;
}

async function find(query: Query, { outbox, ...records }: ReadSet): Promise<Partial<Found>> {
  if (!outbox) return findRecords(query, records);
  const queued = await findOutbox(query, outbox);
  // Reading the outbox in a separate, earlier statement is safe, because its rows never change.
  return Object.keys(records).length === 0 ? queued : { ...queued, ...(await findRecords(query, records)) };
}

export async function load(query: Query, readSet: ReadSet): Promise<Rows> {
  const { node, links, accounts, listings, transfers, steps, withdrawals, outbox } = await find(query, readSet);
  if (!node) throw new Error('The database has not been prepared');
  return {
    node,
    links: links ?? [],
    accounts: (accounts ?? []).map(accountOf),
    listings: (listings ?? []).map(listingOf),
    transfers: (transfers ?? []).map(withAmount),
    steps: steps ?? [],
    withdrawals: (withdrawals ?? []).map(withAmount),
    outbox: readSet.outbox ? sliceOf(outbox ?? [], readSet.outbox) : null,
  };
}

export function accountOf(row: Stored<Account>): Account {
  return { ...row, opening: BigInt(row.opening), balance: BigInt(row.balance) };
}

export function entryOf(row: Stored<Entry>): Entry {
  return { ...row, amount: BigInt(row.amount), balance: BigInt(row.balance) };
}

function listingOf(row: Stored<Listing>): Listing {
  return { ...row, opening: BigInt(row.opening), paidOffline: BigInt(row.paidOffline) };
}

export function withAmount<Row extends { amount: string }>(row: Row): Omit<Row, 'amount'> & { amount: Cents } {
  return { ...row, amount: BigInt(row.amount) };
}

function sliceOf(rows: readonly OutboxRow[], { after, limit }: OutboxQuery): OutboxSlice {
  const [first] = rows;
  const atAfter = first && first.firstSeq <= after ? { seq: after, token: first.token } : null;
  const messages = ([] as QueuedMessage[]).concat(...rows.map((row) => messagesIn(row, after, after + limit)));
  // Stop at a missing message, because the receiver numbers the messages of a batch by counting them.
  const gap = messages.findIndex(({ seq }, index) => seq !== after + 1 + index);
  return { after: after === 0 ? queueStart : atAfter, messages: gap < 0 ? messages : messages.slice(0, gap) };
}

/** Decodes an outbox row. A damaged line is left out, so the sender stops there and the audit reports a gap. */
export function messagesIn(
  { firstSeq, token, messages }: OutboxRow,
  after = 0,
  through = Number.POSITIVE_INFINITY,
): QueuedMessage[] {
  const start = Math.max(firstSeq, after + 1);
  const decoded =
    messages && start <= through ? decodeMessages(messages, start - firstSeq, through + 1 - firstSeq) : [];
  return decoded
    .map((message, index) => ({ seq: start + index, token, message }))
    .filter((queued): queued is typeof queued & { message: Message } => queued.message !== undefined);
}

/** Messages that one transaction enqueued, and when, in microseconds. */
export interface Written {
  readonly at: number;
  readonly messages: readonly QueuedMessage[];
}

/** For the audit and other readers: the messages numbered above `after`, up to `through`, that the outbox holds. */
export async function readOutbox(query: Query, peer: NodeId, after: number, through: number): Promise<Written[]> {
  const { outbox } = await findOutbox(query, { peer, after, limit: through - after });
  return (outbox ?? []).map((row) => ({ at: row.at, messages: messagesIn(row, after, through) }));
}

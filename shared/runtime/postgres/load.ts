import { type QueuedMessage, queueStart } from '../../model/messages.ts';
import type { Account, Link, Listing, NodeRecord, Step, Transfer, Withdrawal } from '../../model/records.ts';
import type { Needs, OutboxQuery, OutboxSlice, Rows } from '../../model/store.ts';
import { decodeMessages } from '../message-codec.ts';
import { arrayLiteral } from './array-literal.ts';
import type { Query, Statement } from './database.ts';

/** The driver hands over bigint and numeric as text. Counts are cast to float8, which holds them exactly. */
type Raw<Row> = { -readonly [Field in keyof Row]: Row[Field] extends bigint ? string : Row[Field] };

const nodeRow = `
  SELECT identity, nonce, entry_count::float8 AS "entryCount", transfer_count::float8 AS "transferCount",
         silent_banks AS "silentBanks"
  FROM node`;
const readNode: Statement = { name: 'read-node', text: nodeRow };
const lockNode: Statement = { name: 'lock-node', text: `${nodeRow} FOR UPDATE` };

const links: Statement = {
  name: 'load-links',
  text: 'SELECT peer, head::float8, receipt::float8, nq::float8, token, skipped::float8 FROM links ORDER BY peer',
};

const accounts: Statement = {
  name: 'load-accounts',
  text: 'SELECT id, opening, balance, overdraft, closed FROM accounts WHERE id = ANY ($1)',
};

const listings: Statement = {
  name: 'load-listings',
  text: `
    SELECT id, bank, overdraft, closed, internal, opening, paid_offline AS "paidOffline"
    FROM directory WHERE id = ANY ($1)`,
};

const transfers: Statement = {
  name: 'load-transfers',
  text: `
    SELECT id, payer AS from, payee AS to, amount, memo, route, payer_bank AS "payerBank", payee_bank AS "payeeBank",
           refusal, debit_seq::float8 AS "debitSeq", credit_seq::float8 AS "creditSeq", position::float8
    FROM transfers WHERE id = ANY ($1)`,
};

const steps: Statement = {
  name: 'load-steps',
  text: 'SELECT transfer, kind, seq::float8, reason FROM steps WHERE transfer = ANY ($1)',
};

const withdrawalRows = 'SELECT id, atm, bank, account, amount, status, mode, reason FROM withdrawals';
const withdrawals: Statement = { name: 'load-withdrawals', text: `${withdrawalRows} WHERE reference = ANY ($1)` };
const asking: Statement = { name: 'load-asking', text: `${withdrawalRows} WHERE status = 'asking' ORDER BY reference` };

/** The rows that hold messages $2 to $3. The first is wanted only for its token if it ends at $2. */
const outbox: Statement = {
  name: 'load-outbox',
  text: `
    SELECT first_seq::float8 AS "firstSeq", token,
           CASE WHEN last_seq > $2 AND $3 > $2 THEN messages END AS lines
    FROM outbox
    WHERE peer = $1 AND last_seq >= $2
      AND last_seq <= coalesce((SELECT min(last_seq) FROM outbox WHERE peer = $1 AND last_seq >= $3), $3)
    ORDER BY last_seq`,
};

/** One round trip. Each statement sees what was committed before it began, so all see the lock's last holder. */
export async function load(query: Query, needs: Needs, lock: boolean): Promise<Rows> {
  const byKey = <Row>(statement: Statement, keys: readonly string[] = []): Promise<Raw<Row>[]> | Raw<Row>[] =>
    keys.length > 0 ? query<Raw<Row>>(statement, [arrayLiteral(keys)]) : [];
  const [[node], linkRows, accountRows, listingRows, transferRows, stepRows, named, unanswered, slice] =
    await Promise.all([
      query<NodeRecord>(lock ? lockNode : readNode),
      query<Link>(links),
      byKey<Account>(accounts, needs.accounts),
      byKey<Listing>(listings, needs.listings),
      byKey<Transfer>(transfers, needs.transfers),
      byKey<Step>(steps, needs.steps),
      byKey<Withdrawal>(withdrawals, needs.withdrawals),
      needs.asking ? query<Raw<Withdrawal>>(asking) : [],
      needs.outbox ? loadOutbox(query, needs.outbox) : null,
    ]);
  if (!node) throw new Error('The database has not been prepared');
  return {
    node,
    links: linkRows,
    accounts: accountRows.map((row) => ({ ...row, opening: BigInt(row.opening), balance: BigInt(row.balance) })),
    listings: listingRows.map((row) => ({
      ...row,
      opening: BigInt(row.opening),
      paidOffline: BigInt(row.paidOffline),
    })),
    transfers: transferRows.map((row) => ({ ...row, amount: BigInt(row.amount) })),
    steps: stepRows,
    withdrawals: [...named, ...unanswered].map((row) => ({ ...row, amount: BigInt(row.amount) })),
    outbox: slice,
  };
}

interface OutboxRow {
  readonly firstSeq: number;
  readonly token: string;
  readonly lines: string | null;
}

async function loadOutbox(query: Query, { peer, after, limit }: OutboxQuery): Promise<OutboxSlice> {
  const rows = await query<OutboxRow>(outbox, [peer, after, after + limit]);
  const messages: QueuedMessage[] = [];
  for (const { firstSeq, token, lines } of rows) {
    if (lines === null) continue;
    for (const message of decodeMessages(lines, Math.max(0, after + 1 - firstSeq), after + limit + 1 - firstSeq)) {
      messages.push({ seq: after + 1 + messages.length, token, message });
    }
  }
  const atAfter = rows[0] && rows[0].firstSeq <= after ? { seq: after, token: rows[0].token } : null;
  return { after: after === 0 ? queueStart : atAfter, messages };
}

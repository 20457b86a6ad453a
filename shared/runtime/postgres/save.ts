import type { QueuedMessage } from '../../model/messages.ts';
import type { NodeId } from '../../model/network.ts';
import {
  type Account,
  type Entry,
  type Link,
  type Listing,
  type NodeRecord,
  type Step,
  type Transfer,
  type Withdrawal,
  withdrawalReference,
} from '../../model/records.ts';
import type { Changes } from '../../model/store.ts';
import { encodeMessages } from '../message-codec.ts';
import { arrayLiteral } from './array-literal.ts';
import type { Query, Statement } from './database.ts';

/** Writes any number of rows in one statement, with an array for each column. */
interface BulkWrite<Row> extends Statement {
  readonly columns: readonly ((row: Row) => string | number | bigint | boolean | null)[];
}

const node: Statement = {
  name: 'save-node',
  text: `
    INSERT INTO node (identity, nonce, entry_count, transfer_count, silent_banks) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (only_row) DO UPDATE SET identity = $1, entry_count = $3, transfer_count = $4, silent_banks = $5`,
};

const links: BulkWrite<Link> = {
  name: 'save-links',
  text: `
    INSERT INTO links (peer, head, receipt, nq, token, skipped)
    SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::bigint[])
    ON CONFLICT (peer) DO UPDATE SET head = excluded.head, receipt = excluded.receipt, nq = excluded.nq,
                                     token = excluded.token, skipped = excluded.skipped`,
  columns: [(l) => l.peer, (l) => l.head, (l) => l.receipt, (l) => l.nq, (l) => l.token, (l) => l.skipped],
};

const processed: BulkWrite<Link> = {
  name: 'save-processed',
  text: `
    INSERT INTO processed (peer, nq, head) SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[])
    ON CONFLICT DO NOTHING`,
  columns: [(l) => l.peer, (l) => l.nq, (l) => l.head],
};

const accounts: BulkWrite<Account> = {
  name: 'save-accounts',
  text: `
    INSERT INTO accounts (id, opening, balance, overdraft, closed)
    SELECT * FROM unnest($1::text[], $2::bigint[], $3::numeric[], $4::boolean[], $5::boolean[])
    ON CONFLICT (id) DO UPDATE SET balance = excluded.balance, closed = excluded.closed`,
  columns: [(a) => a.id, (a) => a.opening, (a) => a.balance, (a) => a.overdraft, (a) => a.closed],
};

/** Half the work of the statement above, for accounts that are known to exist. */
const balances: BulkWrite<Account> = {
  name: 'save-balances',
  text: `
    UPDATE accounts SET balance = changed.balance, closed = changed.closed
    FROM unnest($1::text[], $2::numeric[], $3::boolean[]) AS changed (id, balance, closed)
    WHERE accounts.id = changed.id`,
  columns: [(a) => a.id, (a) => a.balance, (a) => a.closed],
};

const listings: BulkWrite<Listing> = {
  name: 'save-listings',
  text: `
    INSERT INTO directory (id, bank, overdraft, closed, internal, opening, paid_offline)
    SELECT * FROM unnest($1::text[], $2::text[], $3::boolean[], $4::boolean[], $5::boolean[], $6::bigint[], $7::bigint[])
    ON CONFLICT (id) DO UPDATE SET closed = excluded.closed, paid_offline = excluded.paid_offline`,
  columns: [
    (l) => l.id,
    (l) => l.bank,
    (l) => l.overdraft,
    (l) => l.closed,
    (l) => l.internal,
    (l) => l.opening,
    (l) => l.paidOffline,
  ],
};

const withdrawals: BulkWrite<Withdrawal> = {
  name: 'save-withdrawals',
  text: `
    INSERT INTO withdrawals (reference, atm, id, bank, account, amount, status, mode, reason)
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::text[],
                         $8::text[], $9::text[])
    ON CONFLICT (reference) DO UPDATE SET status = excluded.status, mode = excluded.mode, reason = excluded.reason`,
  columns: [
    withdrawalReference,
    (w) => w.atm,
    (w) => w.id,
    (w) => w.bank,
    (w) => w.account,
    (w) => w.amount,
    (w) => w.status,
    (w) => w.mode,
    (w) => w.reason,
  ],
};

const entries: BulkWrite<Entry> = {
  name: 'save-entries',
  text: `
    INSERT INTO entries (position, account, kind, reference, amount, balance)
    SELECT unnest($1::bigint[]), unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::bigint[]),
           unnest($6::numeric[])`,
  columns: [(e) => e.position, (e) => e.account, (e) => e.kind, (e) => e.reference, (e) => e.amount, (e) => e.balance],
};

const transfers: BulkWrite<Transfer> = {
  name: 'save-transfers',
  text: `
    INSERT INTO transfers (position, id, payer, payee, amount, route, memo, payer_bank, payee_bank, refusal,
                           debit_seq, credit_seq)
    SELECT unnest($1::bigint[]), unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::bigint[]),
           unnest($6::text[]), unnest($7::text[])::json #>> '{}', unnest($8::text[]), unnest($9::text[]), unnest($10::text[]),
           unnest($11::bigint[]), unnest($12::bigint[])`,
  columns: [
    (t) => t.position,
    (t) => t.id,
    (t) => t.from,
    (t) => t.to,
    (t) => t.amount,
    (t) => t.route,
    // A memo may hold control characters, which `arrayLiteral` can carry only once they are escaped.
    (t) => (t.memo === null ? null : JSON.stringify(t.memo)),
    (t) => t.payerBank,
    (t) => t.payeeBank,
    (t) => t.refusal,
    (t) => t.debitSeq,
    (t) => t.creditSeq,
  ],
};

const steps: BulkWrite<Step> = {
  name: 'save-steps',
  text: `
    INSERT INTO steps (transfer, kind, seq, reason)
    SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::text[])`,
  columns: [(s) => s.transfer, (s) => s.kind, (s) => s.seq, (s) => s.reason],
};

const outbox: Statement = {
  name: 'save-outbox',
  text: 'INSERT INTO outbox (peer, first_seq, last_seq, token, messages) VALUES ($1, $2, $3, $4, $5)',
};

/** One round trip, with a statement for each table that changed. */
export async function save(query: Query, changes: Partial<Changes>, loaded: readonly Account[] = []): Promise<void> {
  const existing = new Set(loaded.map((account) => account.id));
  const write = <Row>(statement: BulkWrite<Row>, rows: readonly Row[] = []): Promise<unknown> | false =>
    rows.length > 0 &&
    query(
      statement,
      statement.columns.map((column) => arrayLiteral(rows.map(column))),
    );
  await Promise.all([
    changes.node && saveNode(query, changes.node),
    write(links, changes.links),
    write(processed, changes.advanced),
    write(
      accounts,
      changes.accounts?.filter(({ id }) => !existing.has(id)),
    ),
    write(
      balances,
      changes.accounts?.filter(({ id }) => existing.has(id)),
    ),
    write(listings, changes.listings),
    write(withdrawals, changes.withdrawals),
    write(entries, changes.entries),
    write(transfers, changes.transfers),
    write(steps, changes.steps),
    ...[...(changes.enqueued ?? [])].map(([peer, messages]) => saveOutbox(query, peer, messages)),
  ]);
}

function saveNode(query: Query, row: NodeRecord): Promise<unknown> {
  return query(node, [row.identity, row.nonce, row.entryCount, row.transferCount, row.silentBanks]);
}

function saveOutbox(query: Query, peer: NodeId, queued: readonly QueuedMessage[]): Promise<unknown> {
  return query(outbox, [peer, queued[0]?.seq, queued.at(-1)?.seq, queued[0]?.token, encodeMessages(queued)]);
}

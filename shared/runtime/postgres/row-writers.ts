import type { QueuedMessage } from '../../model/messages.ts';
import type { NodeId } from '../../model/network.ts';
import {
  type Entry,
  type Link,
  type Listing,
  type NodeRecord,
  type Step,
  type Transfer,
  type Withdrawal,
  withdrawalReference,
} from '../../model/records.ts';
import { encodeMessages } from '../message-codec.ts';
import { arrayLiteral, type Element } from './array-literal.ts';
import type { Posting } from './postings.ts';
import type { StoredAccount } from './row-readers.ts';

// How records become each table's rows: any number in one statement, with a parameter for each column.
// Lines hold no tab, so a column of them is joined by tabs, which needs no escaping.

export interface Writer<Row> {
  readonly text: string;
  values(rows: readonly Row[]): unknown[];
}

function arrays<Row>(...columns: ((row: Row) => Element)[]): Writer<Row>['values'] {
  return (rows) => columns.map((column) => arrayLiteral(rows.map(column)));
}

export const node: Writer<NodeRecord> = {
  text: `
    INSERT INTO node (identity, nonce, entry_count, transfer_count, silent_banks) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (only_row) DO UPDATE SET identity = $1, entry_count = $3, transfer_count = $4, silent_banks = $5`,
  values: (rows) => rows.flatMap((n) => [n.identity, n.nonce, n.entryCount, n.transferCount, n.silentBanks]),
};

export const links: Writer<Link> = {
  text: `
    INSERT INTO links (peer, head, receipt, nq, token, skipped)
    SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::bigint[])
    ON CONFLICT (peer) DO UPDATE SET head = excluded.head, receipt = excluded.receipt, nq = excluded.nq,
                                     token = excluded.token, skipped = excluded.skipped`,
  values: arrays(
    (l) => l.peer,
    (l) => l.head,
    (l) => l.receipt,
    (l) => l.nq,
    (l) => l.token,
    (l) => l.skipped,
  ),
};

export const processed: Writer<Link> = {
  text: `
    INSERT INTO processed (peer, nq, head) SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[])
    ON CONFLICT DO NOTHING`,
  values: arrays(
    (l) => l.peer,
    (l) => l.nq,
    (l) => l.head,
  ),
};

export const accounts: Writer<StoredAccount> = {
  text: `
    INSERT INTO accounts (id, opening, balance, overdraft, closed, last_entry)
    SELECT * FROM unnest($1::text[], $2::bigint[], $3::numeric[], $4::boolean[], $5::boolean[], $6::bigint[])
    ON CONFLICT (id) DO UPDATE SET balance = excluded.balance, closed = excluded.closed,
      -- Posting to a stored account without loading it would cut its chain, so the null fails that transaction.
      last_entry = CASE WHEN 0 IN (accounts.last_entry, excluded.last_entry)
                        THEN accounts.last_entry + excluded.last_entry END`,
  values: arrays(
    (a) => a.account.id,
    (a) => a.account.opening,
    (a) => a.account.balance,
    (a) => a.account.overdraft,
    (a) => a.account.closed,
    (a) => a.lastEntry,
  ),
};

/** For accounts that this transaction has loaded. Their addresses spare a second search of the index. */
export const balances: Writer<StoredAccount> = {
  text: `
    UPDATE accounts SET balance = changed.balance, closed = changed.closed, last_entry = changed.last_entry
    FROM (SELECT unnest($1::tid[]), unnest($2::numeric[]), unnest($3::boolean[]), unnest($4::bigint[]))
      AS changed (address, balance, closed, last_entry)
    WHERE accounts.ctid = changed.address`,
  values: arrays(
    (a) => a.address,
    (a) => a.account.balance,
    (a) => a.account.closed,
    (a) => a.lastEntry,
  ),
};

export const listings: Writer<Listing> = {
  text: `
    INSERT INTO directory (id, bank, overdraft, closed, internal, opening, paid_offline)
    SELECT * FROM unnest($1::text[], $2::text[], $3::boolean[], $4::boolean[], $5::boolean[], $6::bigint[], $7::bigint[])
    ON CONFLICT (id) DO UPDATE SET bank = excluded.bank, overdraft = excluded.overdraft, closed = excluded.closed,
      internal = excluded.internal, opening = excluded.opening, paid_offline = excluded.paid_offline`,
  values: arrays(
    (l) => l.id,
    (l) => l.bank,
    (l) => l.overdraft,
    (l) => l.closed,
    (l) => l.internal,
    (l) => l.opening,
    (l) => l.paidOffline,
  ),
};

export const withdrawals: Writer<Withdrawal> = {
  text: `
    INSERT INTO withdrawals (reference, atm, id, bank, account, amount, status, mode, reason)
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::text[],
                         $8::text[], $9::text[])
    ON CONFLICT (reference) DO UPDATE SET status = excluded.status, mode = excluded.mode, reason = excluded.reason`,
  values: arrays<Withdrawal>(
    withdrawalReference,
    (w) => w.atm,
    (w) => w.id,
    (w) => w.bank,
    (w) => w.account,
    (w) => w.amount,
    (w) => w.status,
    (w) => w.mode,
    (w) => w.reason,
  ),
};

export const postings: Writer<Posting> = {
  text: `
    INSERT INTO postings (first_position, last_position, lines)
    SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest(string_to_array($3, chr(9)))`,
  values: (rows) => [
    ...arrays<Posting>(
      (p) => p.firstPosition,
      (p) => p.lastPosition,
    )(rows),
    rows.map((p) => p.lines).join('\t'),
  ],
};

export const bookmarks: Writer<Entry> = {
  text: 'INSERT INTO bookmarks (position, account) SELECT unnest($1::bigint[]), unnest($2::text[])',
  values: arrays(
    (e) => e.position,
    (e) => e.account,
  ),
};

/** Keys are random, and their index takes them faster in order. */
export const transfers: Writer<Transfer> = {
  text: `
    INSERT INTO transfers (position, id, payer, payee, amount, route, memo, payer_bank, payee_bank, refusal,
                           debit_seq, credit_seq)
    SELECT unnest($1::bigint[]), unnest($2::text[]) COLLATE "C" AS id, unnest($3::text[]), unnest($4::text[]),
           unnest($5::bigint[]), unnest($6::text[]), unnest($7::text[])::json #>> '{}', unnest($8::text[]),
           unnest($9::text[]), unnest($10::text[]), unnest($11::bigint[]), unnest($12::bigint[])
    ORDER BY id`,
  values: arrays(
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
  ),
};

export const steps: Writer<Step> = {
  text: `
    INSERT INTO steps (transfer, kind, seq, reason)
    SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::text[])`,
  values: arrays(
    (s) => s.transfer,
    (s) => s.kind,
    (s) => s.seq,
    (s) => s.reason,
  ),
};

/** What one transaction enqueued for one peer. */
type Enqueued = [peer: NodeId, messages: readonly QueuedMessage[]];

export const outbox: Writer<Enqueued> = {
  text: `
    INSERT INTO outbox (peer, first_seq, last_seq, token, messages)
    SELECT unnest($1::text[]), unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::text[]),
           unnest(string_to_array($5, chr(9)))`,
  values: (rows) => [
    ...arrays<Enqueued>(
      ([peer]) => peer,
      ([, messages]) => messages[0]?.seq ?? null,
      ([, messages]) => messages.at(-1)?.seq ?? null,
      ([, messages]) => messages[0]?.token ?? null,
    )(rows),
    rows.map(([, messages]) => encodeMessages(messages)).join('\t'),
  ],
};

import type { QueuedMessage } from '../model/messages.ts';
import type { NodeId } from '../model/network.ts';
import {
  type Account,
  type Entry,
  type Link,
  type Listing,
  type NodeRecord,
  type Transfer,
  type TransferStep,
  type Withdrawal,
  withdrawalReference,
} from '../model/records.ts';
import type { Changes } from '../model/store.ts';
import { encodeMessages } from '../runtime/message-codec.ts';
import type { NamedSql } from './database.ts';

// Saves a transaction's changes with one statement per table, which takes its rows as one array per column.

type Scalar = string | number | bigint | boolean | null;

/**
 * A statement and its values. The types are narrow because the driver skips a statement whose values it cannot encode,
 * and the transaction's other statements would then commit without it.
 */
type Write = [sql: NamedSql, values: (Scalar | readonly (string | null)[])[]];

/** What to run, in order, to save these changes. `loaded` are the accounts that the transaction found. */
export function writesOf(changes: Partial<Changes>, loaded: readonly Account[] = []): Write[] {
  const { accounts = [], transfers = [], steps = [], enqueued = [] } = changes;
  const stored = new Set(loaded.map(({ id }) => id));
  const [changed, opened] = [accounts.filter(({ id }) => stored.has(id)), accounts.filter(({ id }) => !stored.has(id))];
  const ifAny = <Row>(rows: readonly Row[] = [], save: (rows: readonly Row[]) => Write): Write[] =>
    rows.length > 0 ? [save(rows)] : [];
  return [
    ...ifAny(opened, openAccounts),
    ...ifAny(changed, saveBalances),
    ...ifAny(changes.entries, saveEntries),
    ...ifAny(changes.links, saveLinks),
    ...ifAny(changes.advanced, saveProcessed),
    ...ifAny(changes.listings, saveListings),
    ...ifAny(changes.withdrawals, saveWithdrawals),
    ...ifAny(transfers, saveTransfers),
    ...ifAny(steps, saveSteps),
    ...ifAny(failuresAmong(transfers, steps), saveFailures),
    ...Array.from(enqueued, ([peer, messages]) => saveOutbox(peer, messages, transfers)),
    ...(changes.node ? [saveNode(changes.node)] : []),
  ];
}

function openAccounts(accounts: readonly Account[]): Write {
  const text = `
    INSERT INTO accounts (id, opening, balance, overdraft, closed)
    SELECT unnest($1::text[]), unnest($2::bigint[]), unnest($3::numeric[]), unnest($4::boolean[]), unnest($5::boolean[])`;
  return [{ name: 'open-accounts', text }, columns(accounts, 'id', 'opening', 'balance', 'overdraft', 'closed')];
}

function saveBalances(accounts: readonly Account[]): Write {
  const text = `
    UPDATE accounts SET balance = changed.balance, closed = changed.closed
    FROM (SELECT unnest($1::text[]), unnest($2::numeric[]), unnest($3::boolean[])) AS changed (id, balance, closed)
    WHERE accounts.id = changed.id`;
  return [{ name: 'save-balances', text }, columns(accounts, 'id', 'balance', 'closed')];
}

/** The entries are sorted by account, because the index for statements is updated faster in that order. */
function saveEntries(entries: readonly Entry[]): Write {
  const text = `
    INSERT INTO entries (position, account, kind, reference, amount, balance)
    SELECT unnest($1::bigint[]) AS position, unnest($2::text[]) COLLATE "C" AS account, unnest($3::text[]),
           unnest($4::text[]), unnest($5::bigint[]), unnest($6::numeric[])
    ORDER BY account, position`;
  const values = columns(entries, 'position', 'account', 'kind', 'reference', 'amount', 'balance');
  return [{ name: 'save-entries', text }, values];
}

function saveLinks(links: readonly Link[]): Write {
  const text = `
    INSERT INTO links (peer, head, receipt, nq, token, skipped, halt_token, halt_reason, lost_by)
    SELECT unnest($1::text[]), unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::bigint[]), unnest($5::text[]),
           unnest($6::bigint[]), unnest($7::text[]), unnest($8::text[]), unnest($9::text[])
    ON CONFLICT (peer) DO UPDATE SET head = excluded.head, receipt = excluded.receipt, nq = excluded.nq,
      token = excluded.token, skipped = excluded.skipped, halt_token = excluded.halt_token,
      halt_reason = excluded.halt_reason, lost_by = excluded.lost_by`;
  const values = columns(
    links,
    'peer',
    'head',
    'receipt',
    'nq',
    'token',
    'skipped',
    'haltToken',
    'haltReason',
    'lostBy',
  );
  return [{ name: 'save-links', text }, values];
}

function saveProcessed(advanced: readonly Link[]): Write {
  const text = `
    INSERT INTO processed (peer, nq, head) SELECT unnest($1::text[]), unnest($2::bigint[]), unnest($3::bigint[])
    ON CONFLICT DO NOTHING`;
  return [{ name: 'save-processed', text }, columns(advanced, 'peer', 'nq', 'head')];
}

function saveListings(listings: readonly Listing[]): Write {
  const text = `
    INSERT INTO directory (id, bank, overdraft, closed, internal, opening, paid_offline)
    SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::boolean[]), unnest($4::boolean[]), unnest($5::boolean[]),
           unnest($6::bigint[]), unnest($7::bigint[])
    ON CONFLICT (id) DO UPDATE SET bank = excluded.bank, overdraft = excluded.overdraft, closed = excluded.closed,
      internal = excluded.internal, opening = excluded.opening, paid_offline = excluded.paid_offline`;
  const values = columns(listings, 'id', 'bank', 'overdraft', 'closed', 'internal', 'opening', 'paidOffline');
  return [{ name: 'save-listings', text }, values];
}

function saveWithdrawals(withdrawals: readonly Withdrawal[]): Write {
  const text = `
    INSERT INTO withdrawals (reference, atm, id, bank, account, amount, status, mode, reason)
    SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::text[]),
           unnest($6::bigint[]), unnest($7::text[]), unnest($8::text[]), unnest($9::text[])
    ON CONFLICT (reference) DO UPDATE SET status = excluded.status, mode = excluded.mode, reason = excluded.reason,
                                          changed_at = now()`;
  const values = columns(withdrawals, 'atm', 'id', 'bank', 'account', 'amount', 'status', 'mode', 'reason');
  return [{ name: 'save-withdrawals', text }, [withdrawals.map(withdrawalReference), ...values]];
}

/** The transfers are sorted by key, because the primary index is updated faster in that order. */
function saveTransfers(transfers: readonly Transfer[]): Write {
  const text = `
    INSERT INTO transfers (id, payer, payee, amount, route, position, payer_bank, payee_bank, refusal, debit_seq,
                           credit_seq, memo)
    SELECT unnest($1::text[]) COLLATE "C" AS id, unnest($2::text[]), unnest($3::text[]), unnest($4::bigint[]),
           unnest($5::text[]), unnest($6::bigint[]), unnest($7::text[]), unnest($8::text[]), unnest($9::text[]),
           unnest($10::bigint[]), unnest($11::bigint[]), unnest($12::text[])
    ORDER BY id`;
  const values = [
    ...columns(transfers, 'id', 'from', 'to', 'amount', 'route', 'position'),
    ...columns(transfers, 'payerBank', 'payeeBank', 'refusal', 'debitSeq', 'creditSeq'),
    transfers.map(({ memo }) => memo),
  ];
  return [{ name: 'save-transfers', text }, values];
}

function saveSteps(steps: readonly TransferStep[]): Write {
  const text = `
    INSERT INTO steps (transfer, kind, seq, reason)
    SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::text[])`;
  return [{ name: 'save-steps', text }, columns(steps, 'transfer', 'kind', 'seq', 'reason')];
}

interface FailureRow {
  readonly id: string;
  readonly status: 'refused' | 'returned';
}

function failuresAmong(transfers: readonly Transfer[], steps: readonly TransferStep[]): FailureRow[] {
  return [
    ...transfers.filter(({ refusal }) => refusal).map(({ id }): FailureRow => ({ id, status: 'refused' })),
    ...steps
      .filter(({ kind }) => kind !== 'released')
      .map(({ transfer, kind }): FailureRow => ({ id: transfer, status: kind === 'bounced' ? 'returned' : 'refused' })),
  ];
}

function saveFailures(failures: readonly FailureRow[]): Write {
  const text = `
    INSERT INTO failures (status, account, position)
    SELECT status, unnest(ARRAY['', payer, payee]), position
    FROM unnest($1::text[], $2::text[]) AS failed (id, status),
         LATERAL (SELECT payer, payee, position FROM transfers WHERE id = failed.id LIMIT 1) AS transfer
    ON CONFLICT DO NOTHING`;
  return [{ name: 'save-failures', text }, columns(failures, 'id', 'status')];
}

/**
 * Inserts the messages as one row, with the positions of their transfers: those just `accepted`, or else older ones.
 */
function saveOutbox(peer: NodeId, messages: readonly QueuedMessage[], accepted: readonly Transfer[]): Write {
  const text = `
    INSERT INTO outbox (peer, first_seq, last_seq, token, messages, transfers)
    VALUES ($1, $2, $3, $4, $5, $6::bigint[] || ARRAY(SELECT position FROM transfers WHERE id = ANY ($7)))`;
  const { seq, token } = messages[0] as QueuedMessage;
  const positions = accepted.filter((it) => it.payerBank === peer || it.payeeBank === peer).map((it) => it.position);
  const older = accepted.length > 0 ? [] : messages.flatMap(({ message }) => ('from' in message ? [message.id] : []));
  const lists = [positions, older].map(arrayLiteral);
  return [
    { name: 'save-outbox', text },
    [peer, seq, seq + messages.length - 1, token, encodeMessages(messages), ...lists],
  ];
}

function saveNode(node: NodeRecord): Write {
  const { identity, nonce, entryCount, transferCount, silentBanks, haltedBanks, comparedIncarnation } = node;
  const text = `
    INSERT INTO node (identity, nonce, entry_count, transfer_count, silent_banks, halted_banks, compared_incarnation)
    VALUES ($1, $2, $3, $4, $5, $6, $7)
    ON CONFLICT (only_row) DO UPDATE SET identity = $1, entry_count = $3, transfer_count = $4, silent_banks = $5,
                                         halted_banks = $6, compared_incarnation = $7`;
  return [
    { name: 'save-node', text },
    [identity, nonce, entryCount, transferCount, silentBanks, haltedBanks, comparedIncarnation],
  ];
}

function columns<Field extends string>(rows: readonly Record<NoInfer<Field>, Scalar>[], ...fields: Field[]): string[] {
  return fields.map((field) => arrayLiteral(rows.map((row) => row[field])));
}

/**
 * Formats an array for PostgreSQL several times faster than the driver does. Text must be printable ASCII, which JSON
 * and PostgreSQL escape alike.
 */
export function arrayLiteral(values: readonly Scalar[]): string {
  return typeof values[0] === 'bigint' ? `{${values.join()}}` : `{${JSON.stringify(values).slice(1, -1)}}`;
}

const rowsPerStatement = 10_000;

export function* inChunks<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += rowsPerStatement) yield rows.slice(start, start + rowsPerStatement);
}

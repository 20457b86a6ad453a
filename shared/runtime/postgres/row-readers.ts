import type { DeclineReason, RefusalReason } from '../../model/messages.ts';
import type { Account, Link, Listing, NodeRecord, Step, Transfer, Withdrawal } from '../../model/records.ts';
import { type Cell, type Selection, selection } from './selection.ts';

// How each table's rows become records. `where` is SQL.

const isTrue = (cell: string): boolean => cell === 't';
const numberOrNull = (cell: string): number | null => (cell === '' ? null : Number(cell));

export const nodeRow: Selection<NodeRecord> = selection(
  ['identity', 'nonce', 'entry_count', 'transfer_count', "array_to_string(silent_banks, ' ')"],
  'node',
  (cell) => ({
    identity: cell(0) || null,
    nonce: cell(1),
    entryCount: Number(cell(2)),
    transferCount: Number(cell(3)),
    silentBanks: cell(4) ? cell(4).split(' ') : [],
  }),
);

export const linkRows: Selection<Link> = selection(
  ['peer', 'head', 'receipt', 'nq', 'token', 'skipped'],
  'links',
  (cell) => ({
    peer: cell(0),
    head: Number(cell(1)),
    receipt: Number(cell(2)),
    nq: Number(cell(3)),
    token: cell(4),
    skipped: Number(cell(5)),
  }),
);

export interface StoredAccount {
  account: Account;
  /** Where the row is in its table, for as long as the node's lock is held. */
  readonly address: string;
  /** The position of its newest entry, or 0. */
  lastEntry: number;
}

export function accountRows(where: string): Selection<StoredAccount> {
  const columns = ['id', 'opening', 'round(balance)', 'overdraft', 'closed', 'ctid', 'last_entry'];
  const toRow = (cell: Cell): StoredAccount => ({
    account: {
      id: cell(0),
      opening: BigInt(cell(1)),
      balance: BigInt(cell(2)),
      overdraft: isTrue(cell(3)),
      closed: isTrue(cell(4)),
    },
    address: cell(5),
    lastEntry: Number(cell(6)),
  });
  return selection(columns, `accounts WHERE ${where}`, toRow, { hasNulls: false });
}

export function listingRows(where: string): Selection<Listing> {
  const columns = ['id', 'bank', 'overdraft', 'closed', 'internal', 'opening', 'paid_offline'];
  return selection(columns, `directory WHERE ${where}`, (cell) => ({
    id: cell(0),
    bank: cell(1),
    overdraft: isTrue(cell(2)),
    closed: isTrue(cell(3)),
    internal: isTrue(cell(4)),
    opening: BigInt(cell(5)),
    paidOffline: BigInt(cell(6)),
  }));
}

export function transferRows(where: string): Selection<Transfer> {
  const request = ['id', 'payer', 'payee', 'amount', 'to_json(memo)', 'route'];
  const acceptance = ['payer_bank', 'payee_bank', 'refusal', 'debit_seq', 'credit_seq', 'position'];
  return selection([...request, ...acceptance], `transfers WHERE ${where}`, (cell) => ({
    id: cell(0),
    from: cell(1),
    to: cell(2),
    amount: BigInt(cell(3)),
    memo: cell(4) ? JSON.parse(cell(4)) : null,
    route: cell(5) as Transfer['route'],
    payerBank: cell(6),
    payeeBank: cell(7),
    refusal: (cell(8) || null) as RefusalReason | null,
    debitSeq: numberOrNull(cell(9)),
    creditSeq: numberOrNull(cell(10)),
    position: Number(cell(11)),
  }));
}

export function stepRows(where: string): Selection<Step> {
  return selection(['transfer', 'kind', 'seq', 'reason'], `steps WHERE ${where}`, (cell) => ({
    transfer: cell(0),
    kind: cell(1) as Step['kind'],
    seq: numberOrNull(cell(2)),
    reason: (cell(3) || null) as RefusalReason | null,
  }));
}

export function withdrawalRows(where: string): Selection<Withdrawal> {
  const columns = ['id', 'atm', 'bank', 'account', 'amount', 'status', 'mode', 'reason'];
  return selection(columns, `withdrawals WHERE ${where}`, (cell) => ({
    id: cell(0),
    atm: cell(1),
    bank: cell(2),
    account: cell(3),
    amount: BigInt(cell(4)),
    status: cell(5) as Withdrawal['status'],
    mode: cell(6) as Withdrawal['mode'],
    reason: (cell(7) || null) as DeclineReason | null,
  }));
}

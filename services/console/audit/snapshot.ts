import type { Details, Snapshot } from '../../../shared/audit/source.ts';
import type { AtmMode, Link } from '../../../shared/model/records.ts';
import type { Query } from '../../../shared/runtime/postgres/database.ts';
import { entryColumns, readColumns, toEntries } from './columns.ts';

// One statement, so it is of one instant even outside a transaction.
const totals = `
  SELECT entry_count::float8 AS "entryCount", transfer_count::float8 AS "transferCount", held.*,
         (SELECT json_agg(links) FROM links) AS links,
         (SELECT coalesce(sum(opening), 0) FROM directory WHERE identity = nonce) AS "openingTotal"
  FROM node, (SELECT count(*)::float8 AS "accountCount", coalesce(round(sum(balance)), 0) AS "balanceTotal" FROM accounts) held`;

interface TotalsRow {
  readonly entryCount: number;
  readonly transferCount: number;
  readonly accountCount: number;
  readonly links: Link[] | null;
  readonly openingTotal: string;
  readonly balanceTotal: string;
}

export async function readTotals(query: Query): Promise<Snapshot> {
  const [row] = await query<TotalsRow>(totals);
  if (!row) throw new Error('The database has not been prepared');
  return {
    ...row,
    links: row.links ?? [],
    openingTotal: BigInt(row.openingTotal),
    balanceTotal: BigInt(row.balanceTotal),
  };
}

const strayEntries = `
  SELECT * FROM entries WHERE position > (SELECT entry_count FROM node) OR position < 1 LIMIT 100`;

/** Only an ATM has dispensed anything, and only then do its advances matter. */
const advances = `
  SELECT * FROM processed WHERE EXISTS (SELECT FROM withdrawals WHERE status = 'dispensed') ORDER BY nq`;

export async function readDetails(query: Query): Promise<Details> {
  const [accounts, strays, dispensed, advanced] = await Promise.all([
    readColumns(query, ['id', 'opening', 'round(balance)', 'overdraft', 'closed'], 'SELECT * FROM accounts'),
    readColumns(query, entryColumns, strayEntries),
    readColumns(query, ['id', 'account', 'amount', 'mode'], "SELECT * FROM withdrawals WHERE status = 'dispensed'"),
    readColumns(query, ['nq', 'head'], advances),
  ]);
  return {
    accounts: accounts.map((cell) => ({
      id: cell(0),
      opening: BigInt(cell(1)),
      balance: BigInt(cell(2)),
      overdraft: cell(3) === 'true',
      closed: cell(4) === 'true',
    })),
    strayEntries: toEntries(strays),
    dispensed: dispensed.map((cell) => ({
      id: cell(0),
      account: cell(1),
      amount: BigInt(cell(2)),
      mode: cell(3) as AtmMode,
    })),
    advances: advanced.map((cell) => ({ nq: Number(cell(0)), head: Number(cell(1)) })),
  };
}

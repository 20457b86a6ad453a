import type { Details, Snapshot } from '../../../shared/audit/source.ts';
import type { Link } from '../../../shared/model/records.ts';
import type { Query } from '../../../shared/runtime/postgres/database.ts';
import { accountRows, withdrawalRows } from '../../../shared/runtime/postgres/row-readers.ts';
import { select, selection } from '../../../shared/runtime/postgres/selection.ts';
import { readStrayEntries } from './entries.ts';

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

const accounts = accountRows('true');
const dispensed = withdrawalRows("status = 'dispensed'");

/** Only an ATM has dispensed anything, and only then do its advances matter. */
const advances = selection(
  ['nq', 'head'],
  "processed WHERE EXISTS (SELECT FROM withdrawals WHERE status = 'dispensed')",
  (cell) => ({ nq: Number(cell(0)), head: Number(cell(1)) }),
);

export async function readDetails(query: Query, entryCount: number): Promise<Details> {
  return {
    accounts: (await select(query, accounts)).map(({ account, lastEntry }) => ({ ...account, lastEntry })),
    strayEntries: await readStrayEntries(query, entryCount),
    dispensed: await select(query, dispensed),
    advances: (await select(query, advances)).sort((one, other) => one.nq - other.nq),
  };
}

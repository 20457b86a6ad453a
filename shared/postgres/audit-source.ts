import type { Acceptance, AuditSource, Details, NodeTotals } from '../audit/source.ts';
import type { QueuedMessage } from '../model/messages.ts';
import type { NodeId } from '../model/network.ts';
import type { Account, Entry, Link } from '../model/records.ts';
import type { Database, Query } from './database.ts';
import { accountOf, entryOf, load, readOutbox, type Stored, withAmount } from './load.ts';

const totals = `
  SELECT entry_count::float8 AS "entryCount", transfer_count::float8 AS "transferCount", held.*,
         (SELECT coalesce(links, '[]') FROM node_and_links) AS links,
         (SELECT coalesce(sum(opening), 0) FROM directory WHERE identity = nonce) AS "openingTotal"
  FROM node,
       (SELECT count(*)::float8 AS "accountCount", coalesce(round(sum(balance)), 0) AS "balanceTotal" FROM accounts) held`;

const allAccounts = 'SELECT id, opening, round(balance) AS balance, overdraft, closed FROM accounts';

const dispensed = "SELECT id, account, amount, mode FROM withdrawals WHERE status = 'dispensed'";

// The queue counters after each transaction that applied messages. Needed only at an ATM that has paid out cash.
const advances = `
  SELECT nq::float8, head::float8 FROM processed WHERE EXISTS (SELECT FROM withdrawals WHERE status = 'dispensed')
  ORDER BY processed.nq`;

const entriesBetween = `
  SELECT position::float8, account, kind, reference, amount, round(balance) AS balance FROM entries
  WHERE position > $1 AND position <= $2 ORDER BY entries.position LIMIT $3`;

const transfersBetween = `
  SELECT position::float8, id, payer AS "from", payee AS "to", amount, route, refusal FROM transfers
  WHERE position > $1 AND position <= $2 ORDER BY transfers.position`;

const maxStrayEntries = 100;

/** Runs `work`, one short read, on a node's database. */
export type Lend = <Result>(work: (database: Database) => Promise<Result>) => Promise<Result>;

/** What the auditor reads of one node. */
export class PostgresAuditSource implements AuditSource {
  readonly #lend: Lend;

  constructor(lend: Lend) {
    this.#lend = lend;
  }

  snapshot(withDetails: boolean): Promise<NodeTotals> {
    if (!withDetails) return this.#lend(({ query }) => readTotals(query));
    return this.#lend((database) =>
      database.snapshot(async (query) => {
        const snapshot = await readTotals(query);
        return { ...snapshot, details: await readDetails(query, snapshot.entryCount) };
      }),
    );
  }

  entries(after: number, through: number): Promise<Entry[]> {
    return this.#lend(({ query }) => readEntries(query, after, through, null));
  }

  async transfers(after: number, through: number): Promise<Acceptance[]> {
    return (await this.#lend(({ query }) => query<Stored<Acceptance>>(transfersBetween, [after, through]))).map(
      withAmount,
    );
  }

  async outbox(peer: NodeId, after: number, through: number): Promise<QueuedMessage[]> {
    const rows = await this.#lend(({ query }) => readOutbox(query, peer, after, through));
    return rows.flatMap(({ messages }) => messages);
  }

  async token(peer: NodeId, seq: number): Promise<string | null> {
    const { outbox } = await this.#lend(({ query }) => load(query, { outbox: { peer, after: seq, limit: 0 } }));
    return outbox?.after?.token ?? null;
  }
}

async function readTotals(query: Query): Promise<NodeTotals> {
  const [row] = await query<Stored<Omit<NodeTotals, 'links'>> & { links: Link[] }>(totals);
  if (!row) throw new Error('The database has not been prepared');
  return { ...row, openingTotal: BigInt(row.openingTotal), balanceTotal: BigInt(row.balanceTotal) };
}

async function readDetails(query: Query, entryCount: number): Promise<Details> {
  return {
    accounts: (await query<Stored<Account>>(allAccounts)).map(accountOf),
    strayEntries: [
      ...(await readEntries(query, Number.MIN_SAFE_INTEGER, 0, maxStrayEntries)),
      ...(await readEntries(query, entryCount, Number.MAX_SAFE_INTEGER, maxStrayEntries)),
    ],
    dispensed: (await query<Stored<Details['dispensed'][number]>>(dispensed)).map(withAmount),
    advances: await query<Details['advances'][number]>(advances),
  };
}

async function readEntries(query: Query, after: number, through: number, limit: number | null): Promise<Entry[]> {
  return (await query<Stored<Entry>>(entriesBetween, [after, through, limit])).map(entryOf);
}

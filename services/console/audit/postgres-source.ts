import type { Acceptance, AuditSource, Snapshot } from '../../../shared/audit/source.ts';
import type { Message, QueuedMessage, RefusalReason } from '../../../shared/model/messages.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { Entry, Route } from '../../../shared/model/records.ts';
import { decodeMessages } from '../../../shared/runtime/message-codec.ts';
import type { Database, Query } from '../../../shared/runtime/postgres/database.ts';
import { select, selection } from '../../../shared/runtime/postgres/selection.ts';
import { readEntries } from './entries.ts';
import { readDetails, readTotals } from './snapshot.ts';

/** Lends a node's database for one short read. */
export type Lend = <Result>(work: (database: Database) => Promise<Result>) => Promise<Result>;

// The planner may have no statistics, since PGlite never analyses. It would then read a whole table for each page.
const useIndexes = 'SET LOCAL enable_seqscan = off';

const acceptances = selection<Acceptance>(
  ['position', 'id', 'payer', 'payee', 'amount', 'route', 'refusal'],
  'transfers WHERE position > $1 AND position <= $2',
  (cell) => ({
    position: Number(cell(0)),
    id: cell(1),
    from: cell(2),
    to: cell(3),
    amount: BigInt(cell(4)),
    route: cell(5) as Route,
    refusal: (cell(6) || null) as RefusalReason | null,
  }),
);

const outboxRows = `
  SELECT first_seq::float8 AS "firstSeq", token, messages FROM outbox
  WHERE peer = $1 AND last_seq > $2 AND first_seq <= $3
    AND last_seq <= coalesce((SELECT min(last_seq) FROM outbox WHERE peer = $1 AND last_seq >= $3), $3)
  ORDER BY last_seq`;

const tokenAt = `
  SELECT CASE WHEN first_seq <= $2 THEN token END AS token FROM outbox
  WHERE peer = $1 AND last_seq >= $2 ORDER BY last_seq LIMIT 1`;

export class PostgresSource implements AuditSource {
  readonly #lend: Lend;

  constructor(lend: Lend) {
    this.#lend = lend;
  }

  async snapshot(withDetails: boolean): Promise<Snapshot> {
    if (!withDetails) return this.#lend((database) => readTotals(database.query));
    return this.#byPosition(async (query) => {
      const totals = await readTotals(query);
      return { ...totals, details: await readDetails(query, totals.entryCount) };
    });
  }

  async entries(after: number, through: number): Promise<Entry[]> {
    return inOrder(await this.#byPosition((query) => readEntries(query, after, through)), after);
  }

  async transfers(after: number, through: number): Promise<Acceptance[]> {
    return inOrder(await this.#byPosition((query) => select(query, acceptances, [after, through])), after);
  }

  async outbox(peer: NodeId, after: number, through: number): Promise<QueuedMessage[]> {
    type Row = { firstSeq: number; token: string; messages: string };
    const rows = await this.#lend((database) => database.query<Row>(outboxRows, [peer, after, through]));
    const page: QueuedMessage[] = [];
    for (const { firstSeq, token, messages } of rows) {
      let seq = Math.max(firstSeq, after + 1);
      for (const message of legible(messages, seq - firstSeq, through - firstSeq + 1))
        page.push({ seq: seq++, token, message });
    }
    return page;
  }

  async token(peer: NodeId, seq: number): Promise<string | null> {
    const [row] = await this.#lend((database) => database.query<{ token: string | null }>(tokenAt, [peer, seq]));
    return row?.token ?? null;
  }

  #byPosition<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    return this.#lend((database) =>
      database.snapshot(async (query) => (await Promise.all([query(useIndexes), work(query)]))[1]),
    );
  }
}

/** In sound books each row has a place of its own, and only damaged ones need sorting. */
function inOrder<Row extends { position: number }>(rows: Row[], after: number): Row[] {
  const placed = new Array<Row | undefined>(rows.length);
  for (const row of rows) placed[row.position - after - 1] = row;
  if (placed.length === rows.length && !placed.includes(undefined)) return placed as Row[];
  return rows.sort((one, other) => one.position - other.position);
}

/** A damaged row yields no messages, so the audit reports their numbers as missing and goes on. */
function legible(lines: string, start: number, end: number): Message[] {
  try {
    return decodeMessages(lines, start, end);
  } catch {
    return [];
  }
}

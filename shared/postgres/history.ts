import type { Advance, Enqueued, Fact, History } from '../history/history.ts';
import type { NodeId } from '../model/network.ts';
import type { Entry, TransferStep } from '../model/records.ts';
import type { ReadSet, Rows } from '../model/store.ts';
import type { Query } from './database.ts';
import { load, messagesIn, type OutboxRow, readOutbox, type Stored, type Written, withAmount } from './load.ts';

const factsAbout = `
  SELECT type, (extract(epoch FROM at) * 1e6)::bigint AS at, detail FROM (
    SELECT 'entry' AS type, at, position, json_build_object('account', account, 'kind', kind, 'amount', amount::text) AS detail
    FROM entries WHERE reference = $1
    UNION ALL SELECT 'step', at, NULL, json_build_object('kind', kind, 'reason', reason) FROM steps WHERE transfer = $1
    UNION ALL SELECT 'accepted', at, NULL, '"transfer"' FROM transfers WHERE id = $1
    UNION ALL SELECT 'accepted', at, NULL, '"withdrawal"' FROM withdrawals WHERE reference = $1
    UNION ALL SELECT 'changed', changed_at, NULL, '"withdrawal"' FROM withdrawals WHERE reference = $1
  ) AS fact WHERE at IS NOT NULL ORDER BY position`;

type FactRow = { at: string } & (
  | { type: 'entry'; detail: Stored<Entry> }
  | { type: 'step'; detail: TransferStep }
  | { type: 'accepted' | 'changed'; detail: 'transfer' | 'withdrawal' }
);

// Finds the outbox rows about id $1 written at the times in $2. It also reads the rows just before and after, in case a
// user's own handler enqueues in a separate transaction.
const outboxAround = `
  SELECT DISTINCT ON (peer, last_seq) peer, first_seq::float8 AS "firstSeq", token,
         (extract(epoch FROM at) * 1e6)::bigint AS at, messages
  FROM (SELECT 'epoch'::timestamptz + unnest($2::bigint[]) * interval '1 microsecond' AS time) AS wanted, LATERAL (
    (SELECT * FROM outbox WHERE at = wanted.time)
    UNION ALL (SELECT * FROM outbox WHERE at < wanted.time ORDER BY at DESC LIMIT 4)
    UNION ALL (SELECT * FROM outbox WHERE at > wanted.time ORDER BY at LIMIT 4)) AS near
  WHERE strpos(messages COLLATE "C", chr(9) || $1 || chr(9)) > 0`;

const processedAt = `
  SELECT (extract(epoch FROM at) * 1e6)::bigint AS at FROM processed WHERE peer = $1 AND nq >= $2 ORDER BY nq LIMIT 1`;

const advancesAt = `
  SELECT peer, nq::float8 AS through,
         (SELECT coalesce(max(nq), 0)::float8 FROM processed WHERE peer = advance.peer AND nq < advance.nq) AS after
  FROM processed AS advance WHERE at = 'epoch'::timestamptz + $1::bigint * interval '1 microsecond'`;

/** The queries for a transfer's timeline, on one node's database. Every row is found by an index. */
export class PostgresHistory implements History {
  readonly #query: Query;

  constructor(query: Query) {
    this.#query = query;
  }

  read(readSet: ReadSet): Promise<Rows> {
    return load(this.#query, readSet);
  }

  async factsAbout(reference: string): Promise<Fact[]> {
    return (await this.#query<FactRow>(factsAbout, [reference])).map(({ type, detail, ...row }): Fact => {
      const at = Number(row.at);
      if (type === 'entry') return { at, type, entry: withAmount(detail as Stored<Entry>) };
      return type === 'step'
        ? { at, type, step: detail as TransferStep }
        : { at, type, of: detail as 'transfer' | 'withdrawal' };
    });
  }

  async enqueuedAround(id: string, times: readonly number[]): Promise<Enqueued[]> {
    const rows = await this.#query<OutboxRow & { peer: NodeId }>(outboxAround, [id, times]);
    return rows.flatMap((row) => withId(id, row.peer, { at: Number(row.at), messages: messagesIn(row) }));
  }

  async enqueuedAmong(id: string, { peer, after, through }: Advance): Promise<Enqueued[]> {
    return (await readOutbox(this.#query, peer, after, through)).flatMap((row) => withId(id, peer, row));
  }

  async processedAt(peer: NodeId, seq: number): Promise<number | undefined> {
    const [row] = await this.#query<{ at: string }>(processedAt, [peer, seq]);
    return row && Number(row.at);
  }

  advancesAt(time: number): Promise<Advance[]> {
    return this.#query(advancesAt, [time]);
  }
}

function withId(id: string, peer: NodeId, { at, messages }: Written): Enqueued[] {
  return messages
    .filter(({ message }) => 'id' in message && message.id === id)
    .map(({ seq, message }) => ({ at, peer, seq, message }));
}

import type { NodeId } from '../../../shared/model/network.ts';
import type { NodeDatabases } from '../databases.ts';

export interface LinkRow {
  readonly peer: NodeId;
  readonly head: number;
  readonly receipt: number;
  readonly nq: number;
  readonly skipped: number;
  /** Since NQ last moved. Null if it never has. */
  readonly restedMs: number | null;
}

const elapsedMs = '(extract(epoch FROM statement_timestamp() - at) * 1000)::float8';

export function readLinks(databases: NodeDatabases, node: NodeId): Promise<LinkRow[]> {
  return databases.query(
    node,
    `SELECT peer, head::float8, receipt::float8, nq::float8, skipped::float8,
            (SELECT ${elapsedMs} FROM processed WHERE peer = links.peer AND nq = links.nq) AS "restedMs"
     FROM links`,
  );
}

/** How long ago a message was enqueued, by the clock of the database that did it. */
export async function readAgeMs(databases: NodeDatabases, from: NodeId, to: NodeId, seq: number): Promise<number> {
  const [row] = await databases.query<{ ageMs: number }>(
    from,
    `SELECT ${elapsedMs} AS "ageMs" FROM outbox WHERE peer = $1 AND last_seq >= $2 ORDER BY last_seq LIMIT 1`,
    [to, seq],
  );
  return row?.ageMs ?? 0;
}

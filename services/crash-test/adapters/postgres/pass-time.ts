import pg from 'pg';
import { nearNowMs } from '../adapter.ts';
import type { RunDatabase } from './snapshot.ts';

// A worker asks whether a lease has run out by comparing a stored time with now(). We cannot move now() forward, so we
// move the stored time back. That needs nothing of the worker, and works in every language.

const listColumns = `
  SELECT attrelid::regclass::text AS table, json_object_agg(attname, typcategory = 'D') AS "isTimestamp"
  FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid JOIN pg_class ON pg_class.oid = attrelid
  WHERE relkind = 'r' AND attrelid >= 16384 AND attnum > 0 AND attgenerated = '' AND attidentity = ''
    AND typname IN ('timestamp', 'timestamptz', 'int4', 'int8', 'float8', 'numeric')
  GROUP BY attrelid`;

/** A replica fires no triggers, so the worker's own cannot take this for a change to its data. */
const withoutTriggers = `SELECT set_config('session_replication_role', 'replica', true) WHERE current_setting('is_superuser') = 'on'`;

/** Resolves to whether any time was moved. Rows that a worker has locked are left alone. */
export async function passTimeIn(
  { client, setUp }: RunDatabase,
  byMs: number,
  fixedTimesMs: readonly number[],
): Promise<boolean> {
  const nowMs = Date.now();
  const isMovable = (timeMs: string): string =>
    `${timeMs} BETWEEN ${nowMs - nearNowMs} AND ${nowMs + nearNowMs} AND floor(${timeMs}) <> ALL ('{${fixedTimesMs}}'::numeric[])`;
  const movedBack = (column: string, isTimestamp: boolean): string =>
    isTimestamp
      ? `CASE WHEN ${isMovable(`extract(epoch FROM ${column}) * 1000`)} THEN ${column} - interval '${byMs} ms' ELSE ${column} END`
      : `CASE WHEN ${isMovable(`${column}::numeric`)} THEN ${column} - ${byMs}
           WHEN ${isMovable(`${column}::numeric * 1000`)} THEN ${column} - ${Math.round(byMs / 1_000)} ELSE ${column} END`;

  let hasMoved = false;
  for (const { table, isTimestamp } of (
    await client.query<{ table: string; isTimestamp: Record<string, boolean> }>(listColumns)
  ).rows) {
    const columns = Object.keys(isTimestamp).map(pg.escapeIdentifier);
    const values = Object.values(isTimestamp).map((is, index) => movedBack(columns[index] ?? '', is));
    const update = `
      UPDATE ONLY ${table} SET (${columns}) = ROW(${values}) WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ONLY ${table}
        WHERE xmin::text::bigint > ${setUp.transaction} AND ROW(${columns}) IS DISTINCT FROM ROW(${values})
        FOR NO KEY UPDATE SKIP LOCKED))`;
    // A constraint may forbid the change, as one that makes a row's time fit its partition does. That row stays as it is.
    const results = await client.query(`${withoutTriggers}; ${update}`).catch((error) => {
      if (!(error instanceof pg.DatabaseError)) throw error;
    });
    hasMoved ||= Boolean([results].flat().at(-1)?.rowCount);
  }
  return hasMoved;
}

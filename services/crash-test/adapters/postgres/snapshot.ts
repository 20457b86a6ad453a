import pg from 'pg';
import type { TestDatabase } from '../../definition/definition.ts';
import type { DataRow, DataTable, NamedTable } from '../adapter.ts';
import { toDataRow } from '../adapter.ts';
import { jobTables, queueTables, waitingJobIn } from '../queues/libraries.ts';

/** One of a run's databases, with the tester's own connection to it. */
export interface RunDatabase extends TestDatabase {
  readonly client: pg.Client;
  readonly setUp: SetupFacts;
}

/** What `setup` left, so that its rows need not all be read after every run. */
export interface SetupFacts {
  /** The oids of the tables that are too large to read whole. */
  readonly largeTables: readonly number[];
  /** Rows that were written by a later transaction than this are the run's own. */
  readonly transaction: string;
}

const listTables = `
  WITH serial AS (
    SELECT attrelid, attnum FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid >= 16384 AND (attidentity <> '' OR pg_get_expr(adbin, adrelid) LIKE '%nextval(%'
      OR atttypid IN ('xid'::regtype, 'xid8'::regtype))
  )
  SELECT class.oid, nspname AS schema, relname AS name, ARRAY(
    SELECT attname::text FROM pg_attribute WHERE attrelid = class.oid AND (attrelid, attnum) IN (
      TABLE serial UNION SELECT conrelid, conkey[1] FROM pg_constraint WHERE (confrelid, confkey[1]) IN (TABLE serial))
  ) AS serials
  FROM pg_class AS class JOIN pg_namespace ON pg_namespace.oid = relnamespace
  WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2`;

/** Reads every table of a database, at one moment. `prefix` stands before the name of each. */
export async function readDatabase({ client, setUp }: RunDatabase, prefix: string): Promise<NamedTable[]> {
  const { rows: listed } = await client.query<{ oid: number; schema: string; name: string; serials: string[] }>(
    listTables,
  );
  const kindOf = ({ schema, name }: (typeof listed)[number]): DataTable['kind'] =>
    jobTables.test(`${schema}.${name}`) ? 'jobs' : queueTables.test(`${schema}.${name}`) ? 'bookkeeping' : 'table';
  // A single statement sees all the tables at the same moment. Values are read as text, because JavaScript's numbers would lose digits.
  const selects = listed.map((table, index) => {
    const from = `ONLY ${pg.escapeIdentifier(table.schema)}.${pg.escapeIdentifier(table.name)}`;
    const select = `SELECT ${index} AS index, (SELECT json_object_agg(key, value) FROM json_each_text(to_json(one.*))) AS row
      FROM ${from} AS one WHERE ${kindOf(table) !== 'bookkeeping'}`;
    if (!setUp.largeTables.includes(table.oid)) return select;
    const isNew = `xmin::text::bigint > ${setUp.transaction}`;
    return `${select} AND ${isNew}
      UNION ALL SELECT ${index}, json_build_object('untouched rows', count(*)) FROM ${from} WHERE NOT ${isNew}`;
  });
  const rows = listed.map((): DataRow[] => []);
  if (listed.length > 0)
    for (const { index, row } of (await client.query(selects.join(' UNION ALL '))).rows)
      rows[index]?.push(toDataRow(row ?? {}));
  return listed.map((table, index): NamedTable => {
    const name = prefix + (table.schema === 'public' ? table.name : `${table.schema}.${table.name}`);
    const [kind, all] = [kindOf(table), rows[index] ?? []];
    if (kind === 'table')
      return [name, { kind, rows: all, serials: table.serials, isPartial: setUp.largeTables.includes(table.oid) }];
    // A job that nobody has taken is meant for another service, so it is an effect. pg-boss has a table for each queue.
    const group = table.schema === 'pgboss' && kind === 'jobs' ? `${prefix}pgboss.job` : undefined;
    return [name, { kind, rows: all.map(waitingJobIn).filter((job) => job !== undefined), group }];
  });
}

import { createHash } from 'node:crypto';
import type { Redis } from 'ioredis';
import pg from 'pg';
import { queueTables } from '../../adapters/postgres/statements.ts';
import { queueKeys } from '../../adapters/redis/commands.ts';
import type { CheckedCrashTest, RunEnd } from '../../definition/definition.ts';
import type { RunData, RunDatabase } from '../fixture/fixture.ts';

// Every lasting effect of a run, as tables of text: rows, keys in Redis, jobs left for others, outside calls, refusals.

/** A value inside JSON has a column of its own, such as `body.amount`. */
export type DataRow = Readonly<Record<string, string | null>>;

export interface DataTable {
  readonly kind: 'table' | 'key' | 'jobs' | 'calls' | 'refusals' | 'bookkeeping';
  readonly rows: readonly DataRow[];
  /** The columns that take their values from a sequence, or refer to one that does. */
  readonly serials?: readonly string[];
  /** Of a large table, only the rows written since `setup` are here, and one that counts the others. */
  readonly isPartial?: boolean;
}

export type DataSnapshot = ReadonlyMap<string, DataTable>;

export const refusalsTable = 'refused requests';

export async function takeSnapshot(
  runData: RunData,
  test: CheckedCrashTest,
  end: RunEnd,
  consumedQueues: ReadonlySet<string>,
): Promise<DataSnapshot> {
  const databases = Object.entries(runData.databases);
  const read = await Promise.all([
    ...databases.map(([name, database]) => readDatabase(database, databases.length > 1 ? `${name}.` : '')),
    runData.redis ? readRedis(runData.redis.client, consumedQueues) : [],
  ]);
  const calls = Object.entries(end.outside).map(
    ([name, made]): Named => [name, { kind: 'calls', rows: made.map((call) => flatten(call)) }],
  );
  // A 409 may only mean "done already".
  const refused = end.answers.filter(({ status }) => status >= 400 && status !== 409);
  const refusals = new Map(
    refused.map(({ request, status }) => [`${request} ${status}`, flatten({ request: request + 1, status })]),
  );
  const tables: Named[] = [
    ...read.flat(),
    ...calls,
    [refusalsTable, { kind: 'refusals', rows: [...refusals.values()] }],
  ];
  return new Map(tables.flatMap((table) => withoutIgnored(table, test.ignore)));
}

type Named = readonly [string, DataTable];

function withoutIgnored([name, table]: Named, ignore: readonly string[]): Named[] {
  // In a test of several databases, a table may be named without its database.
  const isIgnored = (path: string): boolean => ignore.some((ignored) => `.${path}.`.includes(`.${ignored}.`));
  if (ignore.length === 0) return [[name, table]];
  if (isIgnored(name)) return [];
  const rows = table.rows.map((row) =>
    Object.fromEntries(Object.entries(row).filter(([column]) => !isIgnored(`${name}.${column}`))),
  );
  return [[name, { ...table, rows }]];
}

const listTables = `
  WITH serial AS (
    SELECT attrelid, attnum FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid >= 16384 AND (attidentity <> '' OR pg_get_expr(adbin, adrelid) LIKE '%nextval(%')
  )
  SELECT class.oid, nspname AS schema, relname AS name, ARRAY(
    SELECT attname::text FROM pg_attribute WHERE attrelid = class.oid AND (attrelid, attnum) IN (
      TABLE serial UNION SELECT conrelid, conkey[1] FROM pg_constraint WHERE (confrelid, confkey[1]) IN (TABLE serial))
  ) AS serials
  FROM pg_class AS class JOIN pg_namespace ON pg_namespace.oid = relnamespace
  WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2`;

async function readDatabase({ client, seeded }: RunDatabase, prefix: string): Promise<Named[]> {
  const { rows: listed } = await client.query<{ oid: number; schema: string; name: string; serials: string[] }>(
    listTables,
  );
  const isQueues = ({ schema, name }: (typeof listed)[number]): boolean => queueTables.test(`${schema}.${name}`);
  // One statement sees one moment. Values come as text, since JSON's numbers would lose digits here.
  const selects = listed.map((table, index) => {
    const from = `ONLY ${pg.escapeIdentifier(table.schema)}.${pg.escapeIdentifier(table.name)}`;
    const select = `SELECT ${index} AS index, (SELECT json_object_agg(key, value) FROM json_each_text(to_json(one.*))) AS row
      FROM ${from} AS one WHERE ${!isQueues(table)}`;
    if (!seeded.largeTables.includes(table.oid)) return select;
    const isNew = `xmin::text::bigint > ${seeded.transaction}`;
    return `${select} AND ${isNew}
      UNION ALL SELECT ${index}, json_build_object('untouched rows', count(*)) FROM ${from} WHERE NOT ${isNew}`;
  });
  const rows = listed.map((): DataRow[] => []);
  if (listed.length > 0)
    for (const { index, row } of (await client.query(selects.join(' UNION ALL '))).rows)
      rows[index]?.push(flatten(row ?? {}));
  return listed.map((table, index) => [
    prefix + (table.schema === 'public' ? table.name : `${table.schema}.${table.name}`),
    {
      kind: isQueues(table) ? 'bookkeeping' : 'table',
      rows: rows[index] ?? [],
      serials: table.serials,
      isPartial: seeded.largeTables.includes(table.oid),
    },
  ]);
}

async function readRedis(redis: Redis, consumedQueues: ReadonlySet<string>): Promise<Named[]> {
  const keys = await redis.keys('*');
  const queues = keys.flatMap((key) =>
    /:(meta|events)$/.test(key) && keys.includes(key.replace(/\w+$/, 'id')) ? [key.replace(/:\w+$/, '')] : [],
  );
  const tables: Named[] = [];
  for (const queue of new Set(queues)) {
    if (consumedQueues.has(queue)) continue;
    const ids = await Promise.all([
      redis.lrange(`${queue}:wait`, 0, -1),
      ...['delayed', 'prioritized'].map((set) => redis.zrange(`${queue}:${set}`, '0', '-1')),
    ]);
    const jobs = await Promise.all(ids.flat().map((id) => redis.hmget(`${queue}:${id}`, 'name', 'data')));
    tables.push([queue, { kind: 'jobs', rows: jobs.map(([name, data]) => flatten({ name, data })) }]);
  }
  for (const key of keys) {
    const isBookkeeping =
      queueKeys.test(key) || [...queues, ...consumedQueues].some((queue) => key.startsWith(`${queue}:`));
    // What expires is a lock or a cache.
    if (isBookkeeping || (await redis.pttl(key)) !== -1) continue;
    tables.push([`Redis ${key}`, { kind: 'key', rows: (await readKey(redis, key)).map((row) => flatten(row)) }]);
  }
  return tables;
}

async function readKey(redis: Redis, key: string): Promise<object[]> {
  const asRows = (values: (string | null)[]): object[] => values.map((value) => ({ value }));
  switch (await redis.type(key)) {
    case 'string':
      return asRows([await redis.get(key)]);
    case 'hash':
      return Object.entries(await redis.hgetall(key)).map(([field, value]) => ({ field, value }));
    case 'list':
      return asRows(await redis.lrange(key, 0, -1));
    case 'set':
      return asRows(await redis.smembers(key));
    case 'zset':
      return (
        (await redis.eval(`return redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')`, 1, key)) as string[]
      ).flatMap((value, index, all) => (index % 2 === 0 ? [{ value, score: all[index + 1] }] : []));
    case 'stream': {
      // A stream that has readers is a queue, and keeps what it has delivered.
      const hasReaders = ((await redis.xinfo('GROUPS', key)) as unknown[]).length > 0;
      return hasReaders ? [] : (await redis.xrange(key, '-', '+')).map(([, fields]) => ({ fields }));
    }
    default:
      return [];
  }
}

function flatten(value: unknown, path = '', row: Record<string, string | null> = {}): DataRow {
  const inner = typeof value === 'string' && /^[[{]/.test(value) ? parseIfJson(value) : value;
  if (typeof inner !== 'object' || inner === null)
    row[path] = inner === null || inner === undefined ? null : String(inner);
  else if (path !== '' && Object.keys(inner).length === 0) row[path] = JSON.stringify(inner);
  else for (const [key, item] of Object.entries(inner)) flatten(item, path === '' ? key : `${path}.${key}`, row);
  return row;
}

function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Changes when the data does, but not when a heartbeat only notes the time. */
export function fingerprintOf(snapshot: DataSnapshot): string {
  const withoutTimes = (row: DataRow): string =>
    JSON.stringify(row).replace(/\d{4}-\d\d-\d\d[T ][\d:.]+|"[12]\d{9}(\d{3})?(\.\d+)?"/g, '');
  const tables = [...snapshot].map(([name, { rows }]) => `${name} ${rows.map(withoutTimes).sort()}`);
  return createHash('sha256').update(tables.sort().join()).digest('hex');
}

export async function shiftSequences({ databases }: RunData): Promise<void> {
  const shift = `
    SELECT setval(format('%I.%I', schemaname, sequencename), coalesce(last_value, start_value) + 1000 * increment_by)
    FROM pg_sequences WHERE coalesce(last_value, start_value) + 2000::numeric * increment_by BETWEEN min_value AND max_value`;
  await Promise.all(Object.values(databases).map(({ sql }) => sql(shift)));
}

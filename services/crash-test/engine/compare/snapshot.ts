import { createHash } from 'node:crypto';
import type { DataRow, DataTable, NamedTable } from '../../adapters/adapter.ts';
import { toDataRow } from '../../adapters/adapter.ts';
import type { RunEnd } from '../../definition/definition.ts';
import { wildcardSource } from '../../definition/patterns.ts';
import type { RunData } from '../fixture/fixture.ts';
import { columnsOf, withoutColumns } from './rows.ts';

/** Everything that a run has stored or sent, as tables by their names. */
export interface DataSnapshot {
  readonly tables: ReadonlyMap<string, DataTable>;
  /** When it was taken, in milliseconds since 1970. */
  readonly takenAtMs: number;
  /** Each time that the tester has let pass so far. */
  readonly jumpsMs: readonly number[];
  /** How far the workers' own clocks have been fast-forwarded so far. */
  readonly fastForwardedMs: number;
  /** How many attempts at the work the faults have made fail so far. */
  readonly failedAttempts: number;
  /** The names under `ignore` that match nothing here. */
  readonly unusedIgnores: readonly string[];
}

export const emptySnapshot: DataSnapshot = {
  tables: new Map(),
  takenAtMs: 0,
  jumpsMs: [],
  fastForwardedMs: 0,
  failedAttempts: 0,
  unusedIgnores: [],
};

export const refusalsTable = 'refused requests';

/** Gives nothing if a worker's open transaction keeps a store from being read. */
export async function takeSnapshot(
  data: RunData,
  answers: RunEnd['answers'],
  ignore: readonly string[],
  history: Pick<DataSnapshot, 'jumpsMs' | 'fastForwardedMs' | 'failedAttempts'>,
): Promise<DataSnapshot | undefined> {
  const read = await data.each((session) => session.snapshot());
  if (read.includes(undefined)) return undefined;
  // A 409 may only mean that the work was done already.
  const refused = answers.filter(({ status }) => status >= 400 && status !== 409);
  const refusals = new Map(
    refused.map(({ request, status }) => [`${request} ${status}`, toDataRow({ request: request + 1, status })]),
  );
  const all: NamedTable[] = [
    ...read.flatMap((ofStore) => ofStore ?? []),
    [refusalsTable, { kind: 'refusals', rows: [...refusals.values()] }],
  ];

  const patterns = ignore.map(ignorePattern);
  const isIgnored = (path: string): boolean => patterns.some((pattern) => pattern.test(path));
  const tables = new Map<string, DataTable & { rows: DataRow[] }>();
  for (const [name, table] of all) {
    const group = table.group ?? name;
    if (isIgnored(name) || isIgnored(group)) continue;
    const ignored = columnsOf(table.rows).filter((column) => isIgnored(`${group}.${column}`));
    const joined = tables.get(group) ?? { ...table, rows: [] };
    for (const row of table.rows) joined.rows.push(withoutColumns(row, ignored));
    tables.set(group, joined);
  }
  const unusedIgnores = ignore.filter((typed) => !all.some((table) => mayName(typed, table)));
  return { tables, takenAtMs: Date.now(), ...history, unusedIgnores };
}

/** A table may be named without its database or its schema, and a column of JSON covers the values inside it. */
const ignorePattern = (typed: string): RegExp =>
  new RegExp(`(^|\\.)${wildcardSource(typed)}(\\.| in database |$)`, 's');

/** A key of Redis, a column of an empty table or a value inside JSON may appear only after a fault. */
function mayName(typed: string, [name, { rows, group = name }]: NamedTable): boolean {
  const outerParts = typed.split('.').map((_, index, parts) => parts.slice(0, index + 1).join('.'));
  const paths = rows.length === 0 ? [group] : columnsOf(rows).map((column) => `${group}.${column}`);
  const endsWith = (part: string): boolean => paths.some((path) => `.${path}`.endsWith(`.${part}`));
  return (
    typed.startsWith('Redis ') ||
    [name, ...paths].some((path) => ignorePattern(typed).test(path)) ||
    outerParts.some(endsWith)
  );
}

/**
 * By table, a digest that changes when its data does. It does not change when a heartbeat only notes the time, nor with a
 * queue's bookkeeping, which a periodic task that finds nothing to do also touches.
 */
export function fingerprintsOf({ tables }: DataSnapshot): Map<string, string> {
  const withoutTimes = (row: DataRow): string =>
    JSON.stringify(row).replace(/\d{4}-\d\d-\d\d[T ][\d:.]+|"[12]\d{9}(\d{3})?(\.\d+)?"/g, '');
  const digestOf = ({ rows }: DataTable): string =>
    createHash('sha256').update(rows.map(withoutTimes).sort().join()).digest('hex');
  return new Map(
    [...tables].filter(([, { kind }]) => kind !== 'bookkeeping').map(([name, table]) => [name, digestOf(table)]),
  );
}

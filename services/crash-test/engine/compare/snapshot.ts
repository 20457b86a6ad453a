import { createHash } from 'node:crypto';
import type { DataRow, DataTable, NamedTable } from '../../adapters/adapter.ts';
import { toDataRow } from '../../adapters/adapter.ts';
import type { RunEnd } from '../../definition/definition.ts';
import type { RunData } from '../fixture/fixture.ts';

/** Every lasting effect of a run, as tables by their names. */
export type DataSnapshot = ReadonlyMap<string, DataTable>;

export const refusalsTable = 'refused requests';

/** Gives nothing if a worker's open transaction keeps a store from being read. */
export async function takeSnapshot(
  data: RunData,
  answers: RunEnd['answers'],
  ignore: readonly string[],
): Promise<DataSnapshot | undefined> {
  const read = await data.each((session) => session.snapshot());
  if (read.includes(undefined)) return undefined;
  // A 409 may only mean that the work was done already.
  const refused = answers.filter(({ status }) => status >= 400 && status !== 409);
  const refusals = new Map(
    refused.map(({ request, status }) => [`${request} ${status}`, toDataRow({ request: request + 1, status })]),
  );
  const tables: NamedTable[] = [
    ...read.flatMap((ofStore) => ofStore ?? []),
    [refusalsTable, { kind: 'refusals', rows: [...refusals.values()] }],
  ];
  return new Map(tables.flatMap((table) => withoutIgnored(table, ignore)));
}

function withoutIgnored([name, table]: NamedTable, ignore: readonly string[]): NamedTable[] {
  // In a test of several databases, a table may be named without its database.
  const isIgnored = (path: string): boolean => ignore.some((ignored) => `.${path}.`.includes(`.${ignored}.`));
  if (ignore.length === 0) return [[name, table]];
  if (isIgnored(name)) return [];
  const rows = table.rows.map((row) =>
    Object.fromEntries(Object.entries(row).filter(([column]) => !isIgnored(`${name}.${column}`))),
  );
  return [[name, { ...table, rows }]];
}

/** Changes when the data does, but not when a heartbeat only notes the time. */
export function fingerprintOf(snapshot: DataSnapshot): string {
  const withoutTimes = (row: DataRow): string =>
    JSON.stringify(row).replace(/\d{4}-\d\d-\d\d[T ][\d:.]+|"[12]\d{9}(\d{3})?(\.\d+)?"/g, '');
  const tables = [...snapshot].map(([name, { rows }]) => `${name} ${rows.map(withoutTimes).sort()}`);
  return createHash('sha256').update(tables.sort().join()).digest('hex');
}

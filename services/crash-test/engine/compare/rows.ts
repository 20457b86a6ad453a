import { shorten } from '../../../../shared/report/figures.ts';
import type { DataRow } from '../../adapters/adapter.ts';

// Lists of rows, in which the order does not count and a row may stand several times.

const shownRows = 6;
const longestLine = 200;

export const keyOf = (row: DataRow): string => JSON.stringify(row, Object.keys(row).sort());

export const show = (value: string | null | undefined): string =>
  value === undefined ? 'absent' : shorten(value ?? 'NULL', 60);

export function columnsOf(rows: readonly DataRow[]): string[] {
  const columns = new Set<string>();
  for (const row of rows) for (const column in row) columns.add(column);
  return [...columns];
}

export function withoutColumns(row: DataRow, columns: readonly string[]): DataRow {
  return columns.length === 0
    ? row
    : Object.fromEntries(Object.entries(row).filter(([column]) => !columns.includes(column)));
}

export function differingColumns(one: DataRow, other: DataRow): string[] {
  return columnsOf([one, other]).filter((column) => one[column] !== other[column]);
}

export function nearest(row: DataRow, candidates: readonly DataRow[]): DataRow | undefined {
  return candidates
    .slice(0, 1_000)
    .sort((a, b) => differingColumns(row, a).length - differingColumns(row, b).length)[0];
}

/** Each of `others` cancels one equal row. */
export function without(rows: readonly DataRow[], others: readonly DataRow[]): DataRow[] {
  const left = new Map<string, number>();
  for (const key of others.map(keyOf)) left.set(key, (left.get(key) ?? 0) + 1);
  return rows.filter((row) => {
    const key = keyOf(row);
    const count = left.get(key) ?? 0;
    left.set(key, count - 1);
    return count <= 0;
  });
}

export const inBoth = (rows: readonly DataRow[], others: readonly DataRow[]): DataRow[] =>
  without(rows, without(rows, others));

/** Lists the rows that a table has and should not have, and then those that it lacks. */
export function listDifference(name: string, extra: readonly DataRow[], missing: readonly DataRow[]): string[] {
  return [...listRows(name, 'has', extra, missing), ...listRows(name, 'lacks', missing, extra)];
}

function listRows(name: string, verb: string, rows: readonly DataRow[], counterparts: readonly DataRow[]): string[] {
  const spell = (row: DataRow, columns: readonly string[]): string =>
    [...new Set(columns)].map((column) => `${column}=${show(row[column])}`).join(' ');
  const lines = rows.slice(0, shownRows).map((row) => {
    const whole = spell(row, Object.keys(row));
    if (whole.length <= longestLine) return whole;
    // A row that is cut short must still show the columns in which it differs.
    const differing = differingColumns(row, nearest(row, counterparts) ?? row);
    return shorten(spell(row, [...differing, ...Object.keys(row)]), longestLine);
  });
  if (rows.length > shownRows) lines.push(`${rows.length - shownRows} more`);
  return lines.map((line) => `${name} ${verb.padEnd(5)}  ${line}`);
}

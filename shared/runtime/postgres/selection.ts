import type { Query } from './database.ts';

// Fetching rows as one string is several times faster than a protocol message for each.

/** Gives the text of the current row's columns, by their place in the list. Null is the empty string. */
export type Cell = (column: number) => string;

/** A query whose result is one value, and the way to turn that back into rows. */
export interface Selection<Row> {
  readonly text: string;
  parse(value: string | null): Row[];
}

/** `columns` and `source` are SQL. No column may hold a tab. */
export function selection<Row>(
  columns: readonly string[],
  source: string,
  toRow: (cell: Cell) => Row,
  { hasNulls = true } = {},
): Selection<Row> {
  // `concat_ws` is quicker, but leaves nulls out.
  const row = hasNulls ? `concat(${columns.join(", E'\\t', ")})` : `concat_ws(E'\\t', ${columns.join()})`;
  return {
    text: `SELECT string_agg(${row}, E'\\t') AS cells FROM ${source}`,
    parse(value) {
      const cells = value?.split('\t') ?? [];
      const rows: Row[] = [];
      let start = 0;
      const cell: Cell = (column) => cells[start + column] as string;
      for (; start < cells.length; start += columns.length) rows.push(toRow(cell));
      return rows;
    },
  };
}

/** The rows come in no order. */
export async function select<Row>(query: Query, wanted: Selection<Row>, values: unknown[] = []): Promise<Row[]> {
  const [row] = await query<{ cells: string | null }>(wanted.text, values);
  return wanted.parse(row?.cells ?? null);
}

import type { Entry, EntryKind } from '../../../shared/model/records.ts';
import type { Query } from '../../../shared/runtime/postgres/database.ts';

export interface Table {
  /** `cell` gives the text of the current row's columns, by their place in the list that was asked for. */
  map<Row>(toRow: (cell: (column: number) => string) => Row): Row[];
}

/**
 * Fetches each column as one string, which is several times faster than a protocol message for each row.
 * No id or key can hold a tab. `columns` and `rows` are SQL, and no column may be null.
 */
export async function readColumns(
  query: Query,
  columns: readonly string[],
  rows: string,
  values: unknown[] = [],
): Promise<Table> {
  const joined = columns.map((column, index) => `string_agg(${column}::text, E'\\t') AS c${index}`);
  const [row = {}] = await query<Record<string, string | null>>(
    `SELECT ${joined.join(', ')} FROM (${rows}) wanted`,
    values,
  );
  return {
    map(toRow) {
      const cells = Object.values(row).map((text) => text?.split('\t') ?? []);
      let current = 0;
      const cell = (column: number): string => cells[column]?.[current] ?? '';
      return (cells[0] ?? []).map((_, index) => {
        current = index;
        return toRow(cell);
      });
    },
  };
}

export const entryColumns = ['position', 'account', 'kind', 'reference', 'amount', 'round(balance)'];

export function toEntries(table: Table): Entry[] {
  return table.map((cell) => ({
    position: Number(cell(0)),
    account: cell(1),
    kind: cell(2) as EntryKind,
    reference: cell(3),
    amount: BigInt(cell(4)),
    balance: BigInt(cell(5)),
  }));
}

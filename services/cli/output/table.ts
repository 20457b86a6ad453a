import { colour, formatCount, visibleLength } from './text.ts';

export type Cell = string | number;

/** Lines up columns, numbers and amounts to the right. Cells may be coloured, so pass users' text through `terminalSafe`. */
export function table(headings: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const texts = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? formatNumber(cell) : cell)));
  const columns = headings.map((heading, index) => ({
    width: texts.reduce((widest, row) => Math.max(widest, visibleLength(row[index] ?? '')), heading.length),
    numeric: rows.some((row) => isNumeric(row[index])) && rows.every((row) => !row[index] || isNumeric(row[index])),
  }));
  const line = (cells: readonly string[]): string =>
    columns
      .map(({ width, numeric }, index) => {
        const cell = cells[index] ?? '';
        const padding = ' '.repeat(width - visibleLength(cell));
        return numeric ? padding + cell : cell + padding;
      })
      .join('  ')
      .trimEnd();
  return [colour.bold(line(headings)), ...texts.map(line)].join('\n');
}

function isNumeric(cell: Cell | undefined): boolean {
  return typeof cell === 'number' || /^[-+]?\d[\d,.]*( m?s)?$/.test(cell ?? '');
}

function formatNumber(value: number): string {
  return Number.isInteger(value) ? formatCount(value) : String(value);
}

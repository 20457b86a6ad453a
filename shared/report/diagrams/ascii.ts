import type { Trace } from '../trace.ts';
import { type Row, sequenceOf } from './sequence.ts';

const columnWidth = 22;
const marginWidth = 7;

/** A sequence diagram for a terminal or a plain-text report. Its numbers are those of the steps. */
export function traceAscii(trace: Trace): string {
  const { columns, rows } = sequenceOf(trace);
  const placeOf = (column: number): number => marginWidth + column * columnWidth;
  const lifelines = columns.reduce((line, _, column) => `${line.padEnd(placeOf(column))}|`, '');

  function draw({ number, step, from, to, lines }: Row): string[] {
    const left = placeOf(Math.min(from, to));
    const mark = step.violates ? '!' : step.kind === 'fault' ? 'X' : '*';
    const drawn =
      from === to
        ? lines.map((line) => overwrite(lifelines, left, `${mark} ${line} `))
        : arrow(lines.join(' '), placeOf(Math.abs(to - from)) - marginWidth - 1, to > from).map((line) =>
            overwrite(lifelines, left + 1, line),
          );
    const margin = `${step.violates ? '!' : ''}${number}`.padStart(4);
    return drawn.map((line, index) => (index === 0 ? overwrite(line, 0, margin) : line).trimEnd());
  }

  const heading = columns.reduce((line, name, column) => line.padEnd(placeOf(column) - (name.length >> 1)) + name, '');
  return [heading, ...rows.flatMap(draw)].join('\n');
}

/** A label that does not fit in the arrow goes above it. */
function arrow(label: string, width: number, rightwards: boolean): string[] {
  const fits = label.length + 4 <= width;
  const shaft = (fits ? `- ${label} ` : '').padEnd(width - 1, '-');
  const line = rightwards ? `${shaft}>` : `<${shaft}`;
  return fits ? [line] : [` ${label} `, line];
}

function overwrite(line: string, at: number, text: string): string {
  return line.slice(0, at) + text + line.slice(at + text.length);
}

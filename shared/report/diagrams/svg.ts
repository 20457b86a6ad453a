import type { Trace } from '../trace.ts';
import { type Row, type Sequence, sequenceOf } from './sequence.ts';

const columnWidth = 250;
const margin = 50;
const lineHeight = 16;
const characterWidth = 6.7;
const maxLineLength = 33;

const style = `
svg { --ink: #1c2430; --line: #9aa5b4; --paper: #fff; --commit: #e8f0fb; --fault: #fdecc8; --wrong: #c62828 }
@media (prefers-color-scheme: dark) {
  svg { --ink: #e6ebf2; --line: #66738a; --paper: #141a22; --commit: #1f3350; --fault: #574012; --wrong: #ff8a80 }
}
text { font: 11px ui-monospace, Menlo, Consolas, monospace; fill: var(--ink); text-anchor: middle }
.name { font: 600 14px system-ui, sans-serif }
.number { text-anchor: end }
rect { fill: var(--paper); stroke: var(--line) }
.paper { stroke: none }
.commit rect { fill: var(--commit) }
.fault rect { fill: var(--fault); stroke-dasharray: 4 2 }
.violates rect, .violates .arrow { stroke: var(--wrong); stroke-width: 2.5 }
.violates .number { fill: var(--wrong); font-weight: 700 }
.life { stroke: var(--line) }
.arrow { stroke: var(--ink); fill: none }
.reply .shaft { stroke-dasharray: 5 3 }`;

export function escapeMarkup(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`).replace(/\p{Cc}/gu, ' ');
}

export function traceSvg(trace: Trace): string {
  return sequenceSvg(sequenceOf(trace));
}

/** Renders the diagram as an SVG image that needs no other file. */
export function sequenceSvg({ title, columns, rows }: Sequence): string {
  const width = margin + columns.length * columnWidth;
  let top = 56;
  const drawn = rows.map((row) => {
    const lines = row.lines.flatMap(wrap);
    const markup = drawRow(row, lines, top);
    top += lines.length * lineHeight + 20;
    return markup;
  });
  const lifelines = columns.map((name, column) => {
    const x = centreOf(column);
    return `<path class="life" d="M${x} 40V${top}"/><text class="name" x="${x}" y="30">${escapeMarkup(name)}</text>`;
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${top + 10}" width="${width}" role="img">`,
    `<title>${escapeMarkup(title)}</title><style>${style}</style>`,
    '<rect class="paper" width="100%" height="100%"/>',
    ...lifelines,
    ...drawn,
    '</svg>\n',
  ].join('\n');
}

function centreOf(column: number): number {
  return margin + (column + 0.5) * columnWidth;
}

function drawRow({ number, step, from, to }: Row, lines: readonly string[], top: number): string {
  const [start, end] = [centreOf(from), centreOf(to)];
  const bottom = top + lines.length * lineHeight + 8;
  const boxWidth = Math.round(Math.max(...lines.map(({ length }) => length)) * characterWidth) + 16;
  const back = end > start ? -7 : 7;
  const shape =
    from === to
      ? `<rect x="${start - boxWidth / 2}" y="${top}" width="${boxWidth}" height="${bottom - top}" rx="4"/>`
      : `<path class="arrow shaft" d="M${start} ${bottom}H${end}"/><path class="arrow" d="M${end + back} ${bottom - 4}L${end} ${bottom}l${back} 4"/>`;
  // Put an arrow's label between its first two columns, so that no column's vertical line runs through the text.
  const x = start + (Math.sign(end - start) * columnWidth) / 2;
  const words = lines.map(
    (line, at) => `<text x="${x}" y="${top + (at + 1) * lineHeight}">${escapeMarkup(line)}</text>`,
  );
  const label = `<text class="number" x="${margin - 14}" y="${top + lineHeight}">${number}</text>`;
  const classes = `${step.kind}${step.violates ? ' violates' : ''}`;
  return `<g class="${classes}"><title>${escapeMarkup(step.text)}</title>${label}${shape}${words.join('')}</g>`;
}

function wrap(line: string): string[] {
  return line.match(new RegExp(`\\S.{0,${maxLineLength - 1}}(?= |$)|\\S{${maxLineLength}}`, 'gs')) ?? [''];
}

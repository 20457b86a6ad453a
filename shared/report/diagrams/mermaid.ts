import type { Trace } from '../trace.ts';
import { sequenceOf } from './sequence.ts';
import { blameNote } from './text.ts';

export function traceMermaid(trace: Trace): string {
  const { title, columns, rows } = sequenceOf(trace);
  const lines = [
    ...columns.map((name, column) => `participant p${column} as ${asText(name)}`),
    ...rows.map(({ number, step, from, to, lines }) => {
      const text = `${number}. ${lines.map(asText).join('<br/>')}${step.violates ? `<br/>(${blameNote})` : ''}`;
      return from === to
        ? `Note over p${from}: ${text}`
        : `p${from}${step.kind === 'reply' ? '-->>' : '->>'}p${to}: ${text}`;
    }),
    `Note over p0,p${columns.length - 1}: ${asText(title)}`,
  ];
  return `sequenceDiagram\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

/** Escapes punctuation, because ids come from users and Mermaid treats most punctuation as syntax. */
function asText(text: string): string {
  return text.replace(/[^\w .,()=+-]/gu, (character) => `#${character.codePointAt(0)};`);
}

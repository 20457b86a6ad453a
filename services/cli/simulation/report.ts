import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import type { Violation } from '../../../shared/model/guarantees.ts';
import { traceHtml } from '../../../shared/report/diagrams/html.ts';
import { traceMermaid } from '../../../shared/report/diagrams/mermaid.ts';
import { traceSvg } from '../../../shared/report/diagrams/svg.ts';
import { traceText } from '../../../shared/report/diagrams/text.ts';
import type { Trace } from '../../../shared/report/trace.ts';
import { colour, shellWord, terminalSafe } from '../output/text.ts';
import type { TraceOptions } from './options.ts';

/** What a command reports about a trace (the recorded steps of one simulated run), and where its files are. */
export interface TraceReport {
  readonly violation: Violation | null;
  readonly damage: readonly string[];
  readonly steps: readonly string[];
  readonly replay: string;
  readonly files: Readonly<Record<'json' | 'html' | 'svg' | 'mermaid', string>>;
}

export async function writeTrace(trace: Trace, name: string, { out, handlers }: TraceOptions): Promise<TraceReport> {
  const path = (extension: string): string => join(out, `${name}.${extension}`);
  const files = { json: path('json'), html: path('html'), svg: path('svg'), mermaid: path('mmd') };
  const words = ['queuebank', 'sim', '--replay', files.json, ...(handlers ? ['--handlers', handlers] : [])];
  const replay = words.map(shellWord).join(' ');
  try {
    await mkdir(out, { recursive: true });
    await writeFile(files.json, `${JSON.stringify(trace)}\n`);
    await writeFile(files.html, traceHtml(trace, replay));
    await writeFile(files.svg, traceSvg(trace));
    await writeFile(files.mermaid, traceMermaid(trace));
  } catch (error) {
    const found = trace.violation ? ` The run failed: ${trace.violation.message}` : '';
    throw new UsageError(
      `Cannot write to ${out} (${(error as NodeJS.ErrnoException).code}). Choose another --out.${found}`,
    );
  }
  return { ...summarize(trace), replay, files };
}

export function summarize({ violation, damage, steps }: Trace): Pick<TraceReport, 'violation' | 'damage' | 'steps'> {
  return { violation, damage, steps: steps.map(({ text }) => text) };
}

export function describeTrace(trace: Trace): string {
  const [headline = '', ...rest] = traceText(trace, terminalSafe).split('\n');
  const stack = trace.violation?.stack?.split('\n').slice(1, 4).map(terminalSafe) ?? [];
  return [colour.bold((trace.violation ? colour.red : colour.green)(headline)), ...stack, ...rest].join('\n');
}

export function describeFiles({ replay, files }: TraceReport): string {
  return [`Replay:   ${replay}`, `Diagram:  ${files.html} (also .svg, and .mmd for Mermaid)`]
    .map(terminalSafe)
    .join('\n');
}

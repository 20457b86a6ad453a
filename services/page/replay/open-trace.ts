import { signal } from '@preact/signals';
import { type ReplayedTrace, traceSchema } from './trace-schema.ts';

const maxTraceMegabytes = 64;

export interface Replay {
  readonly fileName: string;
  readonly trace: ReplayedTrace;
}

export const replay = signal<Replay>();

/** The file is read in the browser, and goes nowhere. */
export async function openTrace(file: File): Promise<void> {
  const refusal = (why: string): Error => new Error(`${file.name} is not a trace: ${why}.`);
  if (file.size > maxTraceMegabytes * 1024 * 1024) throw refusal(`it is larger than ${maxTraceMegabytes} MB`);
  const json = await new Response(file).json().catch(() => {
    throw refusal('it is not JSON');
  });
  const { data, error } = traceSchema.safeParse(json);
  if (error) throw refusal(`its ${error.issues[0]?.path.join('.') || 'content'} is missing or wrong`);
  replay.value = { fileName: file.name, trace: data };
}

import { replay } from './replay.ts';
import { traceSchema } from './trace-schema.ts';

const maxTraceMegabytes = 64;

/** The file is read in the browser, and goes nowhere. */
export async function openTrace(file: File): Promise<void> {
  const refusal = (why: string): Error => new Error(`${file.name} is not a trace: ${why}.`);
  if (file.size > maxTraceMegabytes * 1024 * 1024) throw refusal(`it is larger than ${maxTraceMegabytes} MB`);
  const text = (await file.text()).trim();
  const json = await new Response(text).json().catch(() => {
    throw refusal(whyNotJson(text));
  });
  const { data, error } = traceSchema.safeParse(json);
  if (error) throw refusal(`its ${error.issues[0]?.path.join('.') || 'content'} is missing or wrong`);
  if (!replay.value) history.pushState(null, '');
  replay.value = { title: file.name, trace: data, onClose: () => history.back() };
}

function whyNotJson(text: string): string {
  if (text === '') return 'it is empty';
  if (text.startsWith('<') || text.startsWith('sequenceDiagram'))
    return 'it is a diagram. Open the .json file of the same run';
  return text.startsWith('{') ? 'its JSON is cut short or damaged' : 'it is not JSON';
}

import * as z from 'zod/mini';
import { labLimits } from '../../labs/lab-limits.ts';
import { labs } from '../../labs/labs.ts';
import { course, type PublishedLab } from './course.ts';
import { savedScore, savedSource, saveScore, saveSource, scoreSchema } from './saved-work.ts';

const format = 'queuebank-work';
const workSchema = z.object({
  format: z.literal(format),
  labs: z.record(z.string(), z.object({ source: z.string(), score: z.optional(scoreSchema) })),
});
type Work = z.infer<typeof workSchema>['labs'];
const largestFileBytes = 100 * labLimits.sourceBytes;

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  // The browser may read the address only once the student has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

/** This includes the work on labs that the site no longer publishes. */
export function downloadAllWork(): void {
  const work: Work = {};
  for (const { id } of labs) {
    const score = savedScore(id);
    const source = savedSource(id) ?? score?.source;
    if (source !== undefined) work[id] = { source, score };
  }
  download(`${format}.json`, JSON.stringify({ format, labs: work }, null, 2));
}

/** Takes a file of all work, or one lab's code. Asks before it replaces any code. Gives a sentence about what it did. */
export async function loadFile(file: File, open: PublishedLab | undefined): Promise<string> {
  if (file.size > largestFileBytes) throw new Error(`${file.name} is too large to be your work. Nothing was changed.`);
  const work = workIn(file.name, await file.text(), open);
  const loaded = labs.flatMap(({ id }, index) => (work[id] ? [{ id, name: `lab ${index + 1}`, ...work[id] }] : []));
  const namesOf = (some: typeof loaded): string => new Intl.ListFormat('en-GB').format(some.map(({ name }) => name));
  const replaced = loaded.filter(
    ({ id, source }) => ![undefined, source, course.find((lab) => lab.id === id)?.starter].includes(savedSource(id)),
  );
  if (replaced.length > 0 && !confirm(`Replace your code for ${namesOf(replaced)} with that in ${file.name}?`)) {
    return 'Nothing was changed.';
  }
  for (const { id, source, score } of loaded) {
    saveSource(id, source);
    if (score) saveScore(id, score);
  }
  return `Loaded ${namesOf(loaded) || 'no work'} from ${file.name}.`;
}

function workIn(name: string, text: string, open: PublishedLab | undefined): Work {
  if (/\.[jt]s(\.txt)?$/i.test(name) && !text.includes('\0')) {
    const lab = labs.find(({ id }, index) => name.toLowerCase().includes(`lab${index + 1}-${id}`)) ?? open;
    if (!lab) throw new Error(`${name} does not name its lab. Open that lab, and load the file again.`);
    return { [lab.id]: { source: text } };
  }
  try {
    return workSchema.parse(JSON.parse(text)).labs;
  } catch {
    throw new Error(`${name} is neither a whole file from "Save all work" nor a lab's .ts file. Nothing was changed.`);
  }
}

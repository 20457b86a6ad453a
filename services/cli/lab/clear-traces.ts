import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Takes away the traces of an earlier grading, which would tell of failures that are gone. */
export async function clearTraces(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true });
  for (const name of await readdir(directory))
    if (/^check-\d+\.(html|json)$/.test(name)) await rm(join(directory, name));
}

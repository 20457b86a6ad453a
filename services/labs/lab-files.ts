import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../shared/model/errors.ts';
import { packageRoot } from '../../shared/runtime/package-root.ts';

/** A file that ships as it is written: a handout, a starter, or the sandbox's guest. */
export function labFile(path: string): string {
  return join(packageRoot, 'services/labs', path);
}

/** A module that another process runs. */
export function compiledFile(path: string): string {
  return join(packageRoot, 'dist/services/labs', path);
}

/** Nothing is written into a folder that holds anything, which may be somebody's work. */
export async function makeEmptyFolder(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true }).catch(({ code }: NodeJS.ErrnoException) => {
    const cause = code === 'EEXIST' || code === 'ENOTDIR' ? 'a file is in the way' : code;
    throw new UsageError(`Cannot make the folder ${directory}: ${cause}.`);
  });
  if ((await readdir(directory)).some((name) => !name.startsWith('.'))) {
    throw new UsageError(`${directory} is not empty. Name a new folder, so that no work is overwritten.`);
  }
}

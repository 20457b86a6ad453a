import { lstat, readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Refusal } from '../../../shared/model/refusal.ts';
import { readSolution } from '../folders/read-folder.ts';
import { solutionFile } from '../sandbox/student-error.ts';

const deepestFolder = 4;

export function isClutter(name: string): boolean {
  return name.startsWith('.') || name === '__MACOSX' || name === 'node_modules';
}

/** A submission is the file itself, or a folder that holds it, perhaps inside the folders that a zip added. */
export async function readSubmission(path: string): Promise<string> {
  if (!(await lstat(path)).isDirectory()) {
    if (!path.endsWith('.ts')) throw new Refusal(`This is neither a folder nor a .ts file. Unpack it if it is a zip.`);
    return readSolution(path);
  }
  let folders = [path];
  for (let depth = 0; depth < deepestFolder; depth++) {
    const listings = await Promise.all(folders.map((folder) => readdir(folder, { withFileTypes: true })));
    const entries = listings.flat().filter(({ name }) => !isClutter(name));
    const found = entries
      .filter(({ name }) => name === solutionFile)
      .map(({ parentPath }) => join(parentPath, solutionFile));
    if (found.length > 1) {
      throw new Refusal(
        `There are several solutions: ${found
          .map((file) => relative(path, file))
          .sort()
          .join(', ')}.`,
      );
    }
    if (found[0]) return readSolution(found[0]);
    folders = entries.filter((entry) => entry.isDirectory()).map(({ parentPath, name }) => join(parentPath, name));
  }
  throw new Refusal(`The submission has no file named ${solutionFile}.`);
}

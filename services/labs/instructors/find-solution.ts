import { lstat, readdir } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { Refusal } from '../../../shared/model/refusal.ts';
import { markedLab } from '../folders/read-folder.ts';
import { type LabId, solutionFile } from '../labs.ts';

const deepestFolder = 4;

export function isClutter(name: string): boolean {
  return name.startsWith('.') || name === '__MACOSX' || name === 'node_modules';
}

/** A submission is the file itself, or a folder that holds it, perhaps beside the student's other labs. */
export async function findSolution(labId: LabId, path: string): Promise<string> {
  if (!(await lstat(path)).isDirectory()) {
    if (!path.endsWith('.ts')) throw new Refusal(`This is neither a folder nor a .ts file. Unpack it if it is a zip.`);
    return path;
  }
  const candidates = await candidatesIn(path);
  const marks = await Promise.all(candidates.map((file) => markedLab(dirname(file))));
  const ofThisLab = candidates.filter((_, index) => marks[index] === labId);
  const [found, ...others] = ofThisLab.length > 0 ? ofThisLab : candidates;
  if (!found) throw new Refusal(`The submission has no file named ${solutionFile}.`);
  if (others.length === 0) return found;
  const names = [found, ...others].map((file) => relative(path, file)).sort();
  throw new Refusal(`There are several solutions: ${names.join(', ')}.`);
}

/** The files named solution.ts that are nearest the top. Failing that every .ts file, since uploads get renamed. */
async function candidatesIn(submission: string): Promise<string[]> {
  const sources: string[] = [];
  let folders = [submission];
  for (let depth = 0; depth < deepestFolder; depth++) {
    const listings = await Promise.all(folders.map((folder) => readdir(folder, { withFileTypes: true })));
    folders = [];
    for (const entry of listings.flat().filter(({ name }) => !isClutter(name))) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else if (path.endsWith('.ts') && !path.endsWith('.d.ts')) sources.push(path);
    }
    const named = sources.filter((path) => basename(path) === solutionFile);
    if (named.length > 0) return named;
  }
  return sources;
}

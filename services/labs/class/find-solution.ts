import { join, posix } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { labLimits } from '../lab-limits.ts';
import { markerFile, solutionFile } from '../labs.ts';
import { fileAt, type HandedFile, textOf } from './handed-in.ts';

/** Canvas numbers a name that the student has uploaded before, and after seven numbers it adds a UUID. */
export const canvasSuffix = /-(?:\d+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?=(?:\.\w+)+$)/;

/** A file's name as it was before a browser, Canvas or Notepad changed it: `Solution (1).TS.txt` is `solution.ts`. */
export function originalName(path: string): string {
  return posix
    .basename(path)
    .toLowerCase()
    .replace(canvasSuffix, '')
    .replace(/(\.\w+)\.txt$/, '$1')
    .replace(/( ?\(\d+\)|-\d+)+(?=\.\w+$)/, '');
}

/** The source of one of labs 1 to 8. It may have been renamed, or stand beside the student's other labs. */
export async function findSolution(labId: string, files: readonly HandedFile[]): Promise<string> {
  const solution = await pickFile(labId, files, solutionFile, [
    (path) => posix.basename(path) === solutionFile,
    (path) => originalName(path) === solutionFile,
    (path) => /^solution\.m?[jt]s$/.test(originalName(path)),
    (path) => /(?<!\.d)\.m?ts$/.test(originalName(path)),
    (path) => /\.m?js$/.test(originalName(path)),
  ]);
  return textOf(solution, labLimits.sourceBytes);
}

/** The file that passes the earliest of `tests`. Of several, the one in this lab's folder, or else nearest the top. */
export async function pickFile(
  labId: string,
  files: readonly HandedFile[],
  wanted: string,
  tests: readonly ((path: string) => boolean)[],
): Promise<HandedFile> {
  const marked = new Set<string>();
  for (const file of files.filter(({ path }) => originalName(path) === markerFile)) {
    if ((await readMarker(file)).lab === labId) marked.add(posix.dirname(file.path));
  }
  const inMarked = files.filter(({ path }) => marked.has(posix.dirname(path)));
  const [candidates = []] = [inMarked, files]
    .flatMap((among) => tests.map((test) => among.filter(({ path }) => test(path))))
    .filter((passed) => passed.length > 0);
  const depthOf = ({ path }: HandedFile): number => path.split('/').length;
  const least = Math.min(...candidates.map(depthOf));
  const [found, ...others] = candidates.filter((file) => depthOf(file) === least);
  const names = (some: readonly HandedFile[]): string =>
    some
      .map(({ path }, index) => (index < 5 ? path : '...'))
      .slice(0, 6)
      .join(', ');
  if (!found) {
    const instead = files.length > 0 ? ` It holds ${names(files)}.` : '';
    throw new UsageError(`The submission has no file named ${wanted}.${instead}`);
  }
  if (others.length > 0) throw new UsageError(`There are several solutions: ${names([found, ...others])}.`);
  return found;
}

/** What the `lab.json` in a folder says, if there is one. */
export function markerIn(folder: string): Promise<Record<string, unknown>> {
  return fileAt(join(folder, markerFile)).then(readMarker, () => ({}));
}

/** What a `lab.json` says. One that cannot be read says nothing. */
export async function readMarker(file: HandedFile): Promise<Record<string, unknown>> {
  return textOf(file, labLimits.sourceBytes)
    .then((text) => Object(JSON.parse(text)))
    .catch(() => ({}));
}

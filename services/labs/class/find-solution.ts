import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { labLimits } from '../lab-limits.ts';
import { type LabId, labs, markerFile, solutionFile } from '../labs.ts';
import { starterOf } from '../simulated/lab-material.ts';
import { fileAt, type HandedFile, readUpTo, textOf } from './handed-in.ts';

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

/** The source of one of labs 1 to 8. It may have been renamed, or stand beside notes or the student's other labs. */
export async function findSolution(labId: LabId, files: readonly HandedFile[]): Promise<HandedFile> {
  const sources = (await ofThisLab(labId, files)).filter(({ path }) => /(?<!\.d)\.m?[jt]s$/.test(originalName(path)));
  const [, exported] = /export function\*? (\w+)/.exec(starterOf(labId, { hints: true })) ?? [];
  const likely: HandedFile[] = [];
  for (const file of sources) {
    const text = await textOf(file, labLimits.sourceBytes).catch(() => undefined);
    const isNamedSo = /^(solution|lab)/.test(originalName(file.path));
    if (isNamedSo || text === undefined || new RegExp(`\\b${exported}\\b`).test(text)) likely.push(file);
  }
  return theOnly(likely.length > 0 ? likely : sources, solutionFile, files);
}

/** Leaves out what a `lab.json`, or the name of a download, gives to another lab, unless nothing else would be left. */
export async function ofThisLab(labId: string, files: readonly HandedFile[]): Promise<HandedFile[]> {
  const labByFolder = new Map<string, unknown>();
  for (const file of files.filter(({ path }) => originalName(path) === markerFile))
    labByFolder.set(posix.dirname(file.path), (await readMarker(file)).lab);
  const labOf = (path: string): unknown =>
    labs.find(({ id }, at) => posix.basename(path).startsWith(`lab${at + 1}-${id}`))?.id ??
    labByFolder.get(posix.dirname(path));
  const own = files.filter(({ path }) => (labOf(path) ?? labId) === labId);
  return own.some(({ path }) => /\.(m?[jt]s|py|java|json)$/.test(originalName(path))) ? own : [...files];
}

/** Copies with the same text count as one. Among files that differ, nothing says which the student meant. */
export async function theOnly(
  candidates: readonly HandedFile[],
  wanted: string,
  all: readonly HandedFile[],
): Promise<HandedFile> {
  const names = (some: readonly HandedFile[]): string =>
    [...some.slice(0, 5).map(nameOf), ...(some.length > 5 ? ['...'] : [])].join(', ');
  const [first, ...others] = candidates;
  if (!first)
    throw new UsageError(`The submission has no file named ${wanted}.${all[0] ? ` It holds ${names(all)}.` : ''}`);
  const fingerprints = new Set<string>();
  for (const file of others.length > 0 ? candidates : [])
    fingerprints.add(fingerprintOf([await readUpTo(file, mostComparedBytes)]));
  if (fingerprints.size > 1) throw new UsageError(`There are several solutions: ${names(candidates)}.`);
  return first;
}

const mostComparedBytes = 2 ** 20;

export const nameOf = ({ path, exportedAs }: HandedFile): string => exportedAs ?? path;

/** The same for texts that differ only in their line endings, or in spaces at their ends. */
export function fingerprintOf(contents: Iterable<Uint8Array>): string {
  const texts = [...contents].map((bytes) => new TextDecoder().decode(bytes).replaceAll('\r\n', '\n').trim());
  return createHash('sha256').update(JSON.stringify(texts.sort())).digest('hex');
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

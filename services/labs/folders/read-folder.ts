import { lstat, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { readText } from '../../../shared/input/read-text.ts';
import { Refusal } from '../../../shared/model/refusal.ts';
import { labLimits } from '../lab-limits.ts';
import { findLab, type Lab } from '../labs.ts';
import { solutionFile } from '../sandbox/student-error.ts';

export const markerFile = 'lab.json';

export interface LabFolder {
  readonly lab: Lab;
  readonly solutionPath: string;
}

/** `path` is a student's folder, or the solution in it. `labId` overrides what the folder says. */
export async function openFolder(path: string, labId?: string): Promise<LabFolder> {
  const directory = basename(path) === solutionFile ? dirname(path) : path;
  if (!(await stat(directory).catch(() => undefined))?.isDirectory()) {
    throw new Refusal(`There is no folder ${directory}. Make one with: queuebank lab new ID DIR`);
  }
  return { lab: findLab(labId ?? (await markedLab(directory))), solutionPath: join(directory, solutionFile) };
}

async function markedLab(directory: string): Promise<string> {
  const marker = await readFile(join(directory, markerFile), 'utf8')
    .then((text) => JSON.parse(text.trim()))
    .catch(() => undefined);
  if (typeof marker?.lab === 'string') return marker.lab;
  throw new Refusal(
    `${directory} has no ${markerFile} that names its lab. Make a folder with: queuebank lab new ID DIR`,
  );
}

/** Follows no link: a submission could otherwise point at somebody else's solution. */
export async function readSolution(path: string): Promise<string> {
  const status = await lstat(path).catch(() => undefined);
  if (!status) throw new Refusal(`There is no file ${path}.`);
  if (!status.isFile()) throw new Refusal(`${path} must be an ordinary file, not a link or a folder.`);
  if (status.size > labLimits.sourceBytes) throw new Refusal(`${path} is over ${labLimits.sourceBytes / 1024} KiB.`);
  return readText(path);
}

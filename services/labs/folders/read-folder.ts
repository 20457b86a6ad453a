import { lstat, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readText } from '../../../shared/input/read-text.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { labLimits } from '../lab-limits.ts';
import { findLab, type Lab, markerFile, solutionFile } from '../labs.ts';

export interface LabFolder {
  readonly lab: Lab;
  readonly solutionPath: string;
}

/** `path` is a student's folder, or a solution by any name. `labId` overrides what the folder says. */
export async function openFolder(path: string, labId?: string): Promise<LabFolder> {
  const isSolution = path.endsWith('.ts') && !(await isFolder(path));
  const directory = isSolution ? dirname(path) : path;
  if (!(await isFolder(directory))) {
    throw new UsageError(`There is no folder ${directory}. Make one with: queuebank lab new ID DIR`);
  }
  const typedId = labId ?? (await markedLab(directory));
  if (typedId === undefined) {
    throw new UsageError(
      `${directory} has no ${markerFile} that names its lab. Use a folder from "queuebank lab new", or grade with --lab ID.`,
    );
  }
  return { lab: findLab(typedId), solutionPath: isSolution ? path : join(directory, solutionFile) };
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

export async function markedLab(directory: string): Promise<string | undefined> {
  const marker = await readStudentFile(join(directory, markerFile))
    .then(JSON.parse)
    .catch(() => undefined);
  return typeof marker?.lab === 'string' ? marker.lab : undefined;
}

/** Follows no link: a submission could otherwise point at somebody else's solution. */
export async function readStudentFile(path: string): Promise<string> {
  const status = await lstat(path).catch(() => undefined);
  if (!status) throw new UsageError(`There is no file ${path}.`);
  if (!status.isFile()) throw new UsageError(`${path} must be an ordinary file, not a link or a folder.`);
  if (status.size > labLimits.sourceBytes) throw new UsageError(`${path} is over ${labLimits.sourceBytes / 1024} KiB.`);
  return readText(path);
}

import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { markerIn } from '../class/find-solution.ts';
import { fileAt, textOf } from '../class/handed-in.ts';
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
  const typedId = labId ?? (await markerIn(directory)).lab;
  if (typeof typedId !== 'string') {
    throw new UsageError(
      `${directory} has no ${markerFile} that names its lab. Use a folder from "queuebank lab new", or grade with --lab ID.`,
    );
  }
  return { lab: findLab(typedId), solutionPath: isSolution ? path : join(directory, solutionFile) };
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

export async function readStudentFile(path: string): Promise<string> {
  const file = await fileAt(path, path).catch(() => undefined);
  if (!file) throw new UsageError(`There is no file ${path}.`);
  return textOf(file, labLimits.sourceBytes);
}

import { readdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { Refusal } from '../../../shared/model/refusal.ts';
import type { Results } from '../grading/results.ts';
import type { LabId } from '../labs.ts';
import { isClutter } from './find-solution.ts';
import { gradeSubmission } from './grade-submission.ts';

const mostAtOnce = 4;

export interface GradedSubmission extends Results {
  readonly submission: string;
}

/** The path of each student's folder or file. */
export async function listSubmissions(directory: string): Promise<string[]> {
  const entries = await readdir(directory).catch(() => {
    throw new Refusal(`There is no folder ${directory}.`);
  });
  // A CSV is the result of an earlier run.
  const names = entries.filter((name) => !isClutter(name) && !name.endsWith('.csv')).sort();
  if (names.length === 0) throw new Refusal(`${directory} holds no submissions.`);
  return names.map((name) => join(directory, name));
}

/** The instructor names the lab, whatever a submission says. */
export async function gradeClass(
  labId: LabId,
  paths: readonly string[],
  seeds: readonly number[],
  onProgress: (done: number) => void,
): Promise<GradedSubmission[]> {
  const graded: GradedSubmission[] = [];
  const waiting = paths.entries();
  let done = 0;
  async function work(): Promise<void> {
    for (const [index, path] of waiting) {
      graded[index] = { submission: basename(path), ...(await gradeSubmission(labId, path, seeds)) };
      onProgress(++done);
    }
  }
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), mostAtOnce) }, work));
  return graded;
}
